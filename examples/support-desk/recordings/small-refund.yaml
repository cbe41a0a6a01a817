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
    - user: I want a refund of 40 dollars for order A1.
  reply:
    - call: find_order
      id: ZcYOMblrcxWWyU86MPLKQvc6ePMRNWYZ
      arguments:
        order: A1
      deltas: 1 1 5 2 2 1 1 2
  finishReason: tool_calls
  usage:
    inputTokens: 379
    outputTokens: 21
    cachedTokens: 361

- tool: find_order
  arguments:
    order: A1
  content: '{"id":"A1","item":"Kettle","price":40,"status":"delivered","refunded":0}'

- request: 2
  continues: 1
  messages:
    - assistant: ""
      calls:
        - find_order:
            order: A1
    - result: '{"id":"A1","item":"Kettle","price":40,"status":"delivered","refunded":0}'
  reply:
    - call: handoff
      id: 8JM7ckLS7VL2Xo3OgM4fLnklZuxL9Gje
      arguments:
        to: billing
      deltas: 1 1 2 2 2 7 2
  finishReason: tool_calls
  usage:
    inputTokens: 438
    outputTokens: 20
    cachedTokens: 399

- tool: handoff
  arguments:
    to: billing
  content: Handed over. You are now "billing", and go on with the user's request.

- request: 3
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
      id: vsbf9AXqulNAqeCdXafnQLpA2aQzJV7M
      arguments:
        order: A1
        amount: 40
      deltas: 1 1 5 2 2 1 1 2 2 6 2 3 1
  finishReason: tool_calls
  usage:
    inputTokens: 368
    outputTokens: 26
    cachedTokens: 350

- tool: refund
  arguments:
    order: A1
    amount: 40
  content: Refunded $40 for order A1.

- request: 4
  continues: 3
  messages:
    - assistant: ""
      calls:
        - refund:
            order: A1
            amount: 40
    - result: Refunded $40 for order A1.
  reply:
    - text: The refund for order A1 has been processed.
      deltas: 3 7 4 6 2 1 4 5 10 1
  finishReason: stop
  usage:
    inputTokens: 416
    outputTokens: 11
    cachedTokens: 393

- request: 5
  continues: 4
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
    - assistant: The refund for order A1 has been processed.
    - user: |-
        Your answer does not fit the schema. It is not JSON.
        Give it again, as JSON alone.
  reply:
    - text: '{"reply": "Refunded $40 for order A1.", "resolved": true}'
      deltas: 2 5 2 2 3 5 2 2 4 6 2 1 3 2 8 2 5 1
  finishReason: stop
  usage:
    inputTokens: 180
    outputTokens: 19
    cachedTokens: 179
