import type { Protocol, Schema, Turn } from './protocol.js';
import { dataFrame, demand, demandDistinctNames, halves, nodesOf, sideOf, sign, vectorOf } from './protocol.js';
import type { MockFailure } from './types.js';

interface Part {
  text?: string;
  thought?: boolean;
  inlineData?: { mimeType: string; data: string };
  toolCall?: object;
  toolResponse?: object;
  thoughtSignature?: string;
  functionCall?: { id?: string; name: string; args?: object };
  functionResponse?: { id?: string; name: string; response: object; parts?: Part[] };
}

type Body = {
  contents: { role: string; parts: Part[] }[];
  tools?: { functionDeclarations?: { name: string; parameters?: Schema; parametersJsonSchema?: Schema }[] }[];
  toolConfig?: { includeServerSideToolInvocations?: boolean };
  generationConfig?: {
    responseJsonSchema?: Schema;
    responseMimeType?: string;
    thinkingConfig?: { includeThoughts?: boolean; thinkingLevel?: string };
  };
};

const STATUS_NAMES: Readonly<Record<number, string>> = {
  400: 'INVALID_ARGUMENT',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

const modelOf = (path: string): string => /models\/(.*):/.exec(path)?.[1] ?? '';
const isLegacy = (model: string): boolean => /^gemini-[12]\b/.test(model);
const signatureOf = (model: string, { text, functionCall }: Part): string => sign(model, text, functionCall?.name);

function errorBody({ status, message, code, headers }: MockFailure): object {
  const delay = headers?.['retry-after'];
  const details = delay && [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${delay}s` }];
  return { error: { code: status, message, status: code ?? STATUS_NAMES[status] ?? 'UNKNOWN', details } };
}

export const gemini: Protocol<Body> = {
  basePath: '',
  generationPath: /^\/v1beta\/models\/[^/]+:streamGenerateContent\?alt=sse$/,
  contentType: 'text/event-stream',
  check(body, { path }) {
    checkParameters(body, modelOf(path));
    checkContents(body, modelOf(path));
  },
  stream: (turn, body, { path }) => stream(turn, body, modelOf(path)),
  errorBody,
  // Gemini writes an error into its stream as bare JSON.
  errorFrame: (failure) => JSON.stringify(errorBody(failure), null, 2),
  answer({ path, body }) {
    if (!path.endsWith(':batchEmbedContents')) return undefined;
    const requests = body.requests as { model: string; content: { parts: Part[] } }[];
    demand(requests.length <= 100, 'At most 100 requests can be in one batch.');
    demand(
      requests.every(({ model }) => model === `models/${modelOf(path)}`),
      'Each request must name the model.',
    );
    return { embeddings: requests.map(({ content }) => ({ values: vectorOf(content.parts[0]?.text ?? '') })) };
  },
};

function checkParameters({ tools = [], toolConfig, generationConfig = {} }: Body, model: string): void {
  const declarations = tools.flatMap((tool) => tool.functionDeclarations ?? []);
  demand(declarations.length <= 512, 'At most 512 function declarations are allowed.');
  demandDistinctNames(declarations, 'Function');
  for (const { name, parameters, parametersJsonSchema } of declarations) {
    demand(/^[A-Za-z_][\w.:-]{0,127}$/.test(name), `The function name "${name}" is not valid.`);
    for (const key of Object.keys((parameters ?? parametersJsonSchema)?.properties ?? {}))
      demand(/^[A-Za-z_]\w{0,63}$/.test(key), `The parameter name "${key}" is not valid.`);
    demand(!(parameters && parametersJsonSchema), 'parameters and parametersJsonSchema exclude each other.');
    for (const keyword of nodesOf(parameters ?? {}).flatMap(Object.keys)) {
      demand(
        !['$schema', 'additionalProperties', 'propertyNames', 'const'].includes(keyword),
        `Unknown name "${keyword}".`,
      );
    }
  }
  const isMixed = declarations.length > 0 && tools.some((tool) => !tool.functionDeclarations);
  demand(
    !isMixed || toolConfig?.includeServerSideToolInvocations,
    'Built-in tools beside functions need includeServerSideToolInvocations.',
  );
  for (const node of nodesOf(generationConfig.responseJsonSchema ?? {}))
    demand(
      !node.$ref || Object.keys(node).every((keyword) => keyword.startsWith('$')),
      'A $ref may have only $ siblings.',
    );
  const level = generationConfig.thinkingConfig?.thinkingLevel;
  const lacksLevel = /^gemini-(3\.[78]|4)/.test(model) && /MINIMAL|MAX/.test(level ?? '');
  demand(!lacksLevel, `Thinking level ${level} is not supported for this model.`);
  if (!isLegacy(model)) return;
  demand(!level, `${model} has no thinking levels.`);
  demand(
    tools.length === 0 || !generationConfig.responseMimeType,
    `${model} cannot combine tools with a JSON response.`,
  );
}

function checkContents({ contents }: Body, model: string): void {
  demand(
    contents[0]?.role === 'user' && contents.at(-1)?.role === 'user',
    'contents must start and end with the user.',
  );
  const label = (call?: { id?: string; name: string }): string | [] => (call ? `${call.name}#${call.id}` : []);
  contents.forEach(({ role, parts }, index) => {
    demand((role === 'user' || role === 'model') && parts.length > 0, 'A turn needs a valid role and parts.');
    const asked = contents[index - 1]?.parts.flatMap((part) => label(part.functionCall)) ?? [];
    const answered = parts.flatMap((part) => label(part.functionResponse));
    demand(
      asked.join() === answered.join(),
      'The function responses of a turn must match the calls of the turn before.',
    );
    demand(asked.length === 0 || parts.length === asked.length, 'A turn of function responses holds nothing else.');
    const firstCall = parts.find((part) => part.functionCall);
    demand(
      !firstCall || firstCall.thoughtSignature || isLegacy(model),
      'A function call is missing its thought signature.',
    );
    for (const part of parts) checkPart(part, model);
  });
}

function checkPart(part: Part, model: string): void {
  const { text, thoughtSignature, functionResponse } = part;
  demand(text !== '' || thoughtSignature, 'A text part cannot be empty.');
  const accepted = [undefined, 'skip_thought_signature_validator', signatureOf(model, part)];
  demand(accepted.includes(thoughtSignature), 'A thought signature is corrupted, or not on its own part.');
  for (const { inlineData: file } of [part, ...(functionResponse?.parts ?? [])])
    if (file?.mimeType.startsWith('image/')) sideOf(file.data);
  if (!functionResponse) return;
  demand(Object.values(functionResponse.response).join('').trim(), 'A function response cannot be blank.');
  demand(!functionResponse.parts || !isLegacy(model), `${model} takes no parts in a function response.`);
}

function stream(turn: Turn, { generationConfig }: Body, model: string): ReturnType<Protocol['stream']> {
  const signed = (part: Part): Part => ({ ...part, thoughtSignature: signatureOf(model, part) });
  const grounding = { groundingChunks: turn.sources.map(({ url, title }) => ({ web: { uri: url, title } })) };
  const search = { toolType: 'GOOGLE_SEARCH_WEB', id: turn.id };
  const chunk = (parts: Part[], finishReason?: string, usageMetadata?: object): string =>
    dataFrame({
      candidates: [{ content: { role: 'model', parts }, finishReason, groundingMetadata: finishReason && grounding }],
      usageMetadata,
    }).replaceAll('\n', '\r\n');
  const thoughts = generationConfig?.thinkingConfig?.includeThoughts ? halves(turn.reasoning) : [];
  const calls = turn.calls.map(({ id, name, json }): Part => ({ functionCall: { id, name, args: JSON.parse(json) } }));
  const parts = [
    ...thoughts.map((text) => ({ text, thought: true })),
    ...(turn.sources.length > 0 ? [signed({ toolCall: search }), signed({ toolResponse: search })] : []),
    ...turn.text.map((text) => ({ text })),
    ...calls.map((call, index) => (index === 0 ? signed(call) : call)),
  ];
  const { inputTokens, outputTokens, cachedTokens, reasoningTokens } = turn.usage;
  const usage = {
    promptTokenCount: inputTokens,
    cachedContentTokenCount: cachedTokens,
    candidatesTokenCount: outputTokens - reasoningTokens,
    thoughtsTokenCount: reasoningTokens,
  };
  const reason = turn.finishReason ? { length: 'MAX_TOKENS', content_filter: 'SAFETY' }[turn.finishReason] : 'STOP';
  const last = calls.length > 0 ? { text: '' } : signed({ text: '' });
  return { content: parts.map((part) => chunk([part])), ending: [chunk([last], reason, usage)] };
}
