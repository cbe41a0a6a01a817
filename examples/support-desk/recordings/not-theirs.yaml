# A recording of toolpack-runtime's replay plugin. Delete it to record again.
- format: 1

- about: granite-4.0-350m
  provider: local
  maxTools: 128

- request: 1
  provider: local
  model: granite-4.0-350m
  system: |-
    You are the front desk of a shop. You cannot give refunds. If the customer wants a refund, call handoff with "billing" at once.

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
    handoff:
      description: |-
        Hand the conversation to another agent, who goes on in your place.
        - billing: Refunds an order. Use it whenever the customer asks for a refund.
      parameters:
        type: object
        properties:
          to:
            type: string
            enum:
              - billing
            description: The agent
        additionalProperties: false
        required:
          - to
  options:
    temperature: 0
    toolChoice: auto
  messages:
    - user: Refund order A2, 250 dollars.
  reply:
    - call: handoff
      id: AljeqTQbH2goViOGFupM7bCxqRoFMlkU
      arguments:
        to: billing
      deltas: 1 1 2 2 2 7 2
  finishReason: tool_calls
  usage:
    inputTokens: 376
    outputTokens: 20
    cachedTokens: 375

- tool: handoff
  arguments:
    to: billing
  content: Handed over. You are now "billing", and go on with the user's request.

- request: 2
  continues: 1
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
  messages: []
  reply:
    - call: refund
      id: Vq3c8QdhcergTQ1R7xoShjwNpJsLeIeO
      arguments:
        order: A2
        amount: 250
      deltas: 1 1 5 2 2 1 1 2 2 6 2 4 1
  finishReason: tool_calls
  usage:
    inputTokens: 365
    outputTokens: 26
    cachedTokens: 364

- tool: refund
  arguments:
    order: A2
    amount: 250
  content: This customer has no order "A2".
  isError: true

- request: 3
  continues: 2
  messages:
    - assistant: ""
      calls:
        - refund:
            order: A2
            amount: 250
    - failure: This customer has no order "A2".
  reply:
    - text: I'm sorry, but I can't assist with refunding an order. The system only supports refunds for orders that have been placed.
      deltas: 1 2 6 1 4 2 4 2 7 5 7 3 3 6 1 4 7 5 9 8 4 7 5 5 5 7 1
  finishReason: stop
  usage:
    inputTokens: 413
    outputTokens: 28
    cachedTokens: 390

- request: 4
  continues: 3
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
    - assistant: I'm sorry, but I can't assist with refunding an order. The system only supports refunds for orders that have been placed.
    - user: |-
        Your answer does not fit the schema. It is not JSON.
        Give it again, as JSON alone.
  reply:
    - text: '{"reply": "This customer has no order ''A2''.", "resolved": false}'
      deltas: 2 5 2 2 4 9 4 3 6 2 1 1 2 2 2 8 2 6 1
  finishReason: stop
  usage:
    inputTokens: 194
    outputTokens: 20
    cachedTokens: 121
