# A recording of toolpack-runtime's replay plugin. Delete it to record again.
- format: 1

- about: scripted
  provider: scripted

- request: 1
  provider: scripted
  model: scripted
  system: "Working directory: {{workspace}}"
  tools:
    weather.get:
      description: The weather.get tool
      parameters:
        type: object
        properties:
          city:
            type: string
        required:
          - city
  options:
    toolChoice: auto
  messages:
    - user: Weather?
  reply:
    - call: weather.get
      id: call_5beec5c69d8f476ca43a163b1923f45a
      arguments:
        city: Oslo
  finishReason: tool_calls
  usage:
    inputTokens: 10
    outputTokens: 5

- tool: weather.get
  arguments:
    city: Oslo
  content: Sunny in Oslo

- request: 2
  continues: 1
  messages:
    - assistant: ""
      calls:
        - weather.get:
            city: Oslo
    - result: Sunny in Oslo
  reply:
    - text: |-
        Sunny.
        Enjoy it.
  finishReason: stop
  usage:
    inputTokens: 10
    outputTokens: 5
