import {
  demand,
  halves,
  nodesOf,
  type Protocol,
  Refusal,
  type Schema,
  sideOf,
  type Turn,
  vectorOf,
} from './protocol.js';

type Body = {
  model: string;
  messages: { content?: unknown; images?: string[]; tool_calls?: { function: { arguments: unknown } }[] }[];
  tools?: { function: { parameters: Schema } }[];
  think?: unknown;
};

const line = (event: object): string => `${JSON.stringify(event)}\n`;

/** Ollama's own API, serving these models with these capabilities. */
export function ollama(models: Readonly<Record<string, readonly string[]>>): Protocol<Body> {
  const capabilitiesOf = (model: unknown): readonly string[] => {
    const capabilities = models[String(model).replace(/:latest$/, '')];
    if (!capabilities) throw new Refusal(`model '${model}' not found`, 404);
    return capabilities;
  };
  return {
    basePath: '',
    generationPath: /^\/api\/chat$/,
    contentType: 'application/x-ndjson',
    check: (body) => check(body, capabilitiesOf(body.model)),
    stream,
    errorBody: ({ message }) => ({ error: message }),
    errorFrame: ({ message }) => line({ error: message }),
    answer({ path, body }) {
      if (path === '/api/tags') return { models: Object.keys(models).map((name) => ({ name, model: name })) };
      const model_info = { 'general.architecture': 'llama', 'llama.context_length': 131_072 };
      if (path === '/api/show') return { capabilities: capabilitiesOf(body.model), model_info };
      if (path !== '/api/embed') return undefined;
      demand(capabilitiesOf(body.model).includes('embedding'), 'this model does not support embeddings');
      const input = [body.input as string[]].flat();
      return { embeddings: input.map(vectorOf), prompt_eval_count: input.length };
    },
  };
}

function check({ model, messages, tools = [], think }: Body, capabilities: readonly string[]): void {
  const images = messages.flatMap((message) => message.images ?? []);
  const uses = { completion: true, tools: tools.length > 0, thinking: think, vision: images.length > 0 };
  for (const [capability, isUsed] of Object.entries(uses)) {
    demand(!isUsed || capabilities.includes(capability), `${model} does not support ${capability}`);
  }
  demand(
    images.every((image) => /^[\w+/]+=*$/.test(image)),
    'illegal base64 data',
  );
  for (const image of images) sideOf(image);
  for (const { content = '', tool_calls = [] } of messages) {
    demand(typeof content === 'string', 'content must be a string');
    demand(
      tool_calls.every((call) => typeof call.function.arguments === 'object'),
      'arguments must be an object',
    );
  }
  for (const { properties = {} } of tools.flatMap((tool) => nodesOf(tool.function.parameters))) {
    demand(
      Object.values(properties).every((field) => typeof field === 'object'),
      'a property must be an object',
    );
  }
}

function stream(turn: Turn, { model }: Body): ReturnType<Protocol['stream']> {
  const message = (fields: object, more?: object): string =>
    line({ model, message: { role: 'assistant', content: '', ...fields }, done: false, ...more });
  const calls = turn.calls.map(({ id, name, json }) => ({ id, function: { name, arguments: JSON.parse(json) } }));
  const counts = { prompt_eval_count: turn.usage.inputTokens, eval_count: turn.usage.outputTokens };
  return {
    content: [
      ...halves(turn.reasoning).map((thinking) => message({ thinking })),
      ...turn.text.map((content) => message({ content })),
      ...calls.map((call) => message({ tool_calls: [call] })),
    ],
    ending: [message({}, { done: true, done_reason: turn.finishReason === 'length' ? 'length' : 'stop', ...counts })],
  };
}
