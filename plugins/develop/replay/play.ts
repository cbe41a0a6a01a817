import { setImmediate, setTimeout } from 'node:timers/promises';
import type { PluginContext, Provider, ReplyEnd, ReplyWriter, Run, ToolDefinition } from 'toolpack-runtime/plugin';
import {
  ConnectionError,
  ContextOverflowError,
  fault,
  InvalidRequestError,
  lineageOf,
  oncePer,
  ProviderError,
  RateLimitError,
  SDKError,
  TimeoutError,
} from 'toolpack-runtime/plugin';
import type { Player } from './player.js';
import { fromPortable, requestOf, toPortable } from './portable.js';
import { FIRST, LAST } from './record.js';
import type { ModelItem, RecordedError, ReplyPart, ToolItem } from './recording.js';

type Answer = ReturnType<Player['answer']>;

const ERRORS = [
  ConnectionError,
  ContextOverflowError,
  InvalidRequestError,
  ProviderError,
  RateLimitError,
  TimeoutError,
];
/** How long a reply that was aborted waits for that to happen again. */
const ABORT_MS = 5000;

export function play(
  ctx: PluginContext,
  player: Player,
  models: readonly ModelItem[],
  tools: boolean | readonly string[],
): void {
  const resultsOf = oncePer((_run: Run) => new Map<string, ToolItem>());
  const mismatches = new WeakMap<Run, unknown>();

  /** A parent gets over the failure of a child or a tool, and would then report only the difference that this made. */
  function find<Found>(run: Run, search: () => Found): Found {
    if (mismatches.has(run)) throw mismatches.get(run);
    try {
      return fromPortable(search(), run);
    } catch (error) {
      for (const each of lineageOf(run)) mismatches.set(each, error);
      throw error;
    }
  }

  const playing =
    (run: Run): Provider['stream'] =>
    async (request, writer, { signal }) =>
      perform(
        find(run, () => player.answer(requestOf(request, run))),
        writer,
        signal,
      );
  ctx.tap('modelStream', (_provider, run) => ({ stream: playing(run) }), FIRST);
  ctx.tap('ready', () => {
    const real = ctx.use('kernel').items('providers');
    for (const name of new Set([...real.keys(), ...models.map(({ provider }) => provider)])) {
      const known = models.filter(({ provider }) => provider === name);
      ctx.add('providers', standIn(name, real.get(name), known), { replace: true });
    }
  });

  // A tool without effects works on the run itself, as a sub-agent or a search for tools does.
  const isPlayed = ({ name, effects }: ToolDefinition): boolean =>
    typeof tools === 'boolean' ? tools && effects?.length !== 0 : tools.includes(name);
  ctx.tap(
    'toolExecute',
    (call, run) => {
      if (!isPlayed(call.tool)) return undefined;
      const result = find(run, () => player.result(call.name, toPortable(call.unparsed ?? call.arguments, run)));
      resultsOf(run).set(call.id, result);
      return result;
    },
    LAST,
  );
  // The recorded result has been through the other taps already.
  ctx.tap(
    'toolResult',
    (result, run) => ({ ...result, content: (resultsOf(run).get(result.id) ?? result).content }),
    LAST,
  );
}

/** Takes a provider's place, and needs neither its key nor its server. */
function standIn(name: string, real: Provider | undefined, models: readonly ModelItem[]): Provider {
  const factsOf = (model: string): ModelItem | undefined => models.find(({ about }) => about === model);
  return {
    name,
    maxTools: real?.maxTools ?? models[0]?.maxTools,
    contextWindow: (model) => factsOf(model)?.contextWindow,
    takesPdf: (model) => factsOf(model)?.takesPdf ?? false,
    defersTools: (model) => factsOf(model)?.defersTools ?? false,
    async defaultModel() {
      try {
        // With this signal, it answers only if it need not ask its server.
        return (await real?.defaultModel?.(AbortSignal.abort())) ?? models[0]?.about;
      } catch {
        return models[0]?.about;
      }
    },
    stream: () =>
      Promise.reject(fault('REPLAY_MISMATCH', `"${name}" was called outside a run, which no recording holds.`)),
  };
}

async function perform(answer: Answer, writer: ReplyWriter, signal: AbortSignal): Promise<ReplyEnd> {
  const { reply, error, finishReason, usage, sources } = answer;
  for (const part of reply) await write(part, writer, signal);
  if (error) throw errorOf(error);
  if (finishReason) return { finishReason, usage, sources };
  await setTimeout(ABORT_MS, undefined, { signal });
  throw fault('REPLAY_MISMATCH', 'The recorded run was aborted during this reply. Delete the file to record again.');
}

async function write(part: ReplyPart, writer: ReplyWriter, signal: AbortSignal): Promise<void> {
  let [whole, add] = ['', (delta: string): void => writer.text(delta)];
  if ('text' in part) whole = part.text;
  else if ('reasoning' in part) [whole, add] = [part.reasoning, (delta) => writer.reasoning(delta)];
  else {
    whole = typeof part.arguments === 'string' ? part.arguments : JSON.stringify(part.arguments ?? {});
    add = writer.toolCall(part.call, part.id).append;
  }
  // The last piece takes what is left, since a path or an edit may have changed the length.
  const lengths = String(part.deltas).split(' ').slice(0, -1).map(Number);
  let from = 0;
  for (const length of [...lengths, whole.length]) {
    add(whole.slice(from, from + length));
    from += length;
    await setImmediate(undefined, { signal });
  }
}

function errorOf({ name, code, message, statusCode, ...advice }: RecordedError): Error {
  if (!code) return new Error(message);
  const type = ERRORS.find(({ id }) => id === name) ?? SDKError;
  return Object.assign(Reflect.construct(SDKError, [message, code, statusCode], type), advice);
}
