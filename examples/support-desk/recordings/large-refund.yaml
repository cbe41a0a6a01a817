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
    - user: Please refund the 250 dollars for order A2, it arrived broken.
  reply:
    - call: find_order
      id: FRAegM3fpCVLkDBMEQdge9Yo06ll01Aq
      arguments:
        order: A2
      deltas: 1 1 5 2 2 1 1 2
  finishReason: tool_calls
  usage:
    inputTokens: 381
    outputTokens: 21
    cachedTokens: 361

- tool: find_order
  arguments:
    order: A2
  content: '{"id":"A2","item":"Espresso machine","price":250,"status":"delivered","refunded":0}'

- request: 2
  continues: 1
  messages:
    - assistant: ""
      calls:
        - find_order:
            order: A2
    - result: '{"id":"A2","item":"Espresso machine","price":250,"status":"delivered","refunded":0}'
  reply:
    - call: handoff
      id: 9sGbipzPAdwWHb0PgoSYWkjXrphbpTfO
      arguments:
        to: billing
      deltas: 1 1 2 2 2 7 2
  finishReason: tool_calls
  usage:
    inputTokens: 441
    outputTokens: 20
    cachedTokens: 401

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
      id: gYW8mtYXVnkd0GslbLoeSL1r8t88AAHa
      arguments:
        order: A2
        amount: 250
      deltas: 1 1 5 2 2 1 1 2 2 6 2 4 1
  finishReason: tool_calls
  usage:
    inputTokens: 370
    outputTokens: 26
    cachedTokens: 350
