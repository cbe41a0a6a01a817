import type {
  ModelRequest,
  PluginContext,
  Provider,
  ReplyEnd,
  ReplyWriter,
  RetryAdvice,
  Run,
} from 'toolpack-runtime/plugin';
import { AuthenticationError, messageOf, oncePer, SDKError, untilAborted } from 'toolpack-runtime/plugin';
import { requestOf, toPortable } from './portable.js';
import type { RecordedError, ReplyPart } from './recording.js';
import { type Ending, RecordingFile } from './recording-file.js';

/** The other taps do their work again when the recording is played. */
export const [FIRST, LAST] = [{ stage: Number.MIN_SAFE_INTEGER }, { stage: Number.MAX_SAFE_INTEGER - 1 }];

/** A part of a reply while it streams in. */
interface Stream {
  readonly kind: 'text' | 'reasoning' | { readonly call: string; readonly id?: string };
  readonly deltas: string[];
}

export function record(ctx: PluginContext, path: string): void {
  const file = new RecordingFile(path);
  const executedIn = oncePer((_run: Run) => new Map<string, unknown>());
  const described = new Set<string>();

  async function describeModel({ provider: name, model }: ModelRequest, run: Run): Promise<void> {
    const provider = run.items('providers').get(name);
    if (described.has(`${name} ${model}`)) return;
    described.add(`${name} ${model}`);
    const contextWindow = await provider?.contextWindow?.(model, run.signal);
    const takesPdf = provider?.takesPdf?.(model) || undefined;
    const defersTools = provider?.defersTools?.(model) || undefined;
    file.describe({ about: model, provider: name, contextWindow, maxTools: provider?.maxTools, takesPdf, defersTools });
  }

  function recording(provider: Pick<Provider, 'stream'>, run: Run): Provider['stream'] {
    return async (request, reply, call) => {
      await describeModel(request, run);
      const streams: Stream[] = [];
      const finish = (ending: Ending): void =>
        file.addExchange(requestOf(request, run), toPortable({ reply: streams.map(partOf), ...ending }, run));
      const stream = async (): Promise<ReplyEnd> => provider.stream(request, copying(reply, streams), call);
      const end = await untilAborted(stream(), call.signal).catch((error: unknown) => {
        // A refused key says nothing of the model, and the next try should record.
        if (!(error instanceof AuthenticationError)) finish(call.signal.aborted ? {} : { error: errorData(error) });
        throw error;
      });
      finish({
        finishReason: end?.finishReason,
        usage: end?.usage,
        sources: end?.sources?.length ? end.sources : undefined,
      });
      return end;
    };
  }
  ctx.tap('modelStream', (provider, run) => ({ stream: recording(provider, run) }), FIRST);

  ctx.tap('toolExecute', (call, run) => void executedIn(run).set(call.id, call.unparsed ?? call.arguments), LAST);
  // After the taps that redact.
  ctx.tap(
    'toolResult',
    ({ id, name, content, images, isError }, run) => {
      const args = executedIn(run).get(id);
      if (args)
        file.add(toPortable({ tool: name, arguments: args, content, images, isError: isError || undefined }, run));
    },
    LAST,
  );
}

/** A writer that also notes the deltas in `streams`. */
function copying(reply: ReplyWriter, streams: Stream[]): ReplyWriter {
  const prose =
    (kind: 'text' | 'reasoning') =>
    (delta: string): void => {
      if (delta && streams.at(-1)?.kind !== kind) streams.push({ kind, deltas: [] });
      if (delta) streams.at(-1)?.deltas.push(delta);
      reply[kind](delta);
    };
  return {
    text: prose('text'),
    reasoning: prose('reasoning'),
    seal: (type, opaque) => reply.seal(type, opaque),
    toolCall(name, id) {
      const [writer, deltas] = [reply.toolCall(name, id), [] as string[]];
      streams.push({ kind: { call: name, id: id || undefined }, deltas });
      return {
        append(json) {
          if (json) deltas.push(json);
          writer.append(json);
        },
        attach: (opaque) => writer.attach(opaque),
      };
    },
  };
}

function errorData(error: unknown): RecordedError {
  if (!(error instanceof SDKError)) return { message: messageOf(error) };
  const { name, code, message, statusCode, retryAfter, retryable }: SDKError & RetryAdvice = error;
  return { name, code, message, statusCode, retryAfter, retryable };
}

function partOf({ kind, deltas: pieces }: Stream): ReplyPart {
  const whole = pieces.join('');
  const deltas = pieces.length > 1 ? pieces.map(({ length }) => length).join(' ') : undefined;
  if (typeof kind === 'object') return { ...kind, arguments: objectIn(whole) ?? whole, deltas };
  return kind === 'text' ? { text: whole, deltas } : { reasoning: whole, deltas };
}

/** Arguments that are not a JSON object stay text, so that they are as malformed when they are played. */
function objectIn(json: string): object | undefined {
  try {
    return json.trimStart().startsWith('{') ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}
