# A recording of toolpack-runtime's replay plugin. Delete it to record again.
- format: 1

- tool: refund
  arguments:
    order: A2
    amount: 250
  content: Refunded $250 for order A2.

- about: granite-4.0-350m
  provider: local
  maxTools: 128

- request: 1
  provider: local
  model: granite-4.0-350m
  system: |-
    You are the billing desk of a shop. Call refund to give the customer the refund that they ask for.

    Give your final answer as JSON that fits this JSON Schema, with no other text:
    {"type":"object","properties":{"reply":{"type":"string"},"resolved":{"type":"boolean"}},"required":["reply","resolved"]}
  tools:
    find_order:
      description: Tells where an order is.
      parameters:
        $schema: http://json-schema.org/draft-07/schema#
        type: object
        properties:
          order:
            type: string
            description: The order number
        required:
          - order
    refund:
      description: Refunds an order.
      parameters:
        $schema: http://json-schema.org/draft-07/schema#
        type: object
        properties:
          order:
            type: string
            description: The order number
          amount:
            type: integer
            exclusiveMinimum: 0
            maximum: 9007199254740991
            description: In whole dollars
        required:
          - order
          - amount
  options:
    temperature: 0
    toolChoice: auto
  messages:
    - user: Please refund the 250 dollars for order A2, it arrived broken.
    - assistant: ""
      calls:
        - refund:
            order: A2
            amount: 250
    - result: Refunded $250 for order A2.
  reply:
    - text: The refund for order A2 has been processed.
      deltas: 3 7 4 6 2 1 4 5 10 1
  finishReason: stop
  usage:
    inputTokens: 418
    outputTokens: 11
    cachedTokens: 395

- request: 2
  continues: 1
  tools: {}
  options:
    temperature: 0
    responseFormat:
      type: json_schema
      schema:
        type: object
        properties:
          reply:
            type: string
          resolved:
            type: boolean
        required:
          - reply
          - resolved
    toolChoice: none
  messages:
    - assistant: The refund for order A2 has been processed.
    - user: |-
        Your answer does not fit the schema. It is not JSON.
        Give it again, as JSON alone.
  reply:
    - text: '{"reply": "Refunded $250 for order A2.", "resolved": true}'
      deltas: 2 5 2 2 3 5 2 3 4 6 2 1 3 2 8 2 5 1
  finishReason: stop
  usage:
    inputTokens: 182
    outputTokens: 19
    cachedTokens: 99
