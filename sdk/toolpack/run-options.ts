import { InvalidRequestError, type RunOptions, textOf, userEntry } from 'toolpack-runtime/plugin';
import type { RunRequest } from '../../schemas/completion.js';
import { checkApprovals } from './approvals.js';
import { schemaAt, toPerform, toResponseFormat } from './formats.js';
import { toEntries } from './messages.js';

/** What a Toolpack request asks of a run. */
export function toRunOptions(request: RunRequest | string): RunOptions & { session?: string } {
  if (typeof request === 'string') return { entries: [userEntry(request)] };
  const { messages, maxToolRounds, tool_choice: toolChoice, response_format: format } = request ?? {};
  if (!Array.isArray(messages) || messages.length === 0) {
    throw new InvalidRequestError('A request is a string, or an object with at least one item in "messages".');
  }
  if (maxToolRounds !== undefined && !(typeof maxToolRounds === 'number' && maxToolRounds >= 0)) {
    throw new InvalidRequestError(`"maxToolRounds" must be a number from 0 up, not ${maxToolRounds}.`);
  }
  if (toolChoice !== undefined && !['auto', 'none', 'required'].includes(toolChoice)) {
    throw new InvalidRequestError('"tool_choice" must be "auto", "none" or "required".');
  }
  if (request.tools && !(Array.isArray(request.tools) && request.tools.every((tool) => tool?.function?.name))) {
    throw new InvalidRequestError(
      'Each item of "tools" is { type: "function", function: { name, parameters } }. Tools that run go in "customTools".',
    );
  }

  const entries = toEntries(messages);
  const firstTurn = entries.findIndex(({ role }) => role !== 'system');
  const preamble = entries.splice(0, firstTurn < 0 ? entries.length : firstTurn);
  const approvals = request.approvals ?? undefined;
  if (approvals !== undefined) checkApprovals(approvals, entries);
  return {
    entries,
    resume: approvals !== undefined,
    perform: toPerform(request),
    signal: request.signal,
    context: request.context,
    session: sessionIn(request),
    settings: {
      model: request.model,
      mode: request.mode,
      system: preamble.map(textOf).join('\n\n'),
      temperature: request.temperature,
      topP: request.top_p,
      maxTokens: request.max_tokens,
      responseFormat: toResponseFormat(format),
      maxToolRounds,
      budget: request.budget,
      toolChoice,
      approvals,
      callerTools: request.tools?.map(
        ({ function: { name, description = '', parameters = { type: 'object' } } }, index) => ({
          name,
          description,
          parameters: schemaAt(`tools[${index}].function.parameters`, parameters ?? {}).jsonSchema,
        }),
      ),
    },
  };
}

export function sessionIn({ session }: Pick<RunRequest, 'session'>): string | undefined {
  if (session === undefined || (typeof session === 'string' && session !== '')) return session;
  throw new InvalidRequestError('"session" must be a string that is not empty, such as the id of a conversation.');
}
