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
    - user: Where is my order B1?
  reply:
    - call: find_order
      id: CNb7WuydidQYkNUhAOiQ2HVKFJejDmPh
      arguments:
        order: B1
      deltas: 1 1 5 2 2 1 1 2
  finishReason: tool_calls
  usage:
    inputTokens: 373
    outputTokens: 21
    cachedTokens: 361

- tool: find_order
  arguments:
    order: B1
  content: '{"id":"B1","item":"Toaster","price":60,"status":"on its way","refunded":0}'

- request: 2
  continues: 1
  messages:
    - assistant: ""
      calls:
        - find_order:
            order: B1
    - result: '{"id":"B1","item":"Toaster","price":60,"status":"on its way","refunded":0}'
  reply:
    - text: Your order B1 is on its way.
      deltas: 4 6 2 1 3 3 4 4 1
  finishReason: stop
  usage:
    inputTokens: 433
    outputTokens: 10
    cachedTokens: 393

- request: 3
  continues: 2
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
    - assistant: Your order B1 is on its way.
    - user: |-
        Your answer does not fit the schema. It is not JSON.
        Give it again, as JSON alone.
  reply:
    - text: '{"reply":"Your order B1 is on its way. Is there anything else I can assist you with?","resolved":true}'
      deltas: 2 5 3 4 6 2 1 3 3 4 4 1 3 6 9 5 2 4 7 4 5 2 2 8 2 4 1
  finishReason: stop
  usage:
    inputTokens: 194
    outputTokens: 28
    cachedTokens: 193
