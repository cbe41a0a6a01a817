import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type {
  ModelRequest,
  PluginContext,
  Provider,
  ReplyEnd,
  ReplyWriter,
  RetryAdvice,
  Run,
} from 'toolpack-runtime/plugin';
import { AuthenticationError, fault, messageOf, oncePer, SDKError, untilAborted } from 'toolpack-runtime/plugin';
import { requestOf, toPortable } from './portable.js';
import type { Exchange, Item, RecordedError, ReplyPart, Request } from './recording.js';
import { HEADER, itemText } from './recording.js';

/** The other taps do their work again when the recording is played. */
export const [FIRST, LAST] = [{ stage: Number.MIN_SAFE_INTEGER }, { stage: Number.MAX_SAFE_INTEGER - 1 }];

const FRAME = ['provider', 'model', 'system', 'tools', 'options'] as const;

type Ending = Omit<Exchange, keyof Request | 'request' | 'reply'>;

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

/** A request that was written, with its messages as a way through a tree that all requests share. */
interface Written {
  readonly number: number;
  readonly frame: readonly string[];
}

interface Branch {
  /** By the JSON of the next message. */
  readonly next: Map<string, Branch>;
  end?: Written;
}

/** Each item is written at once, so that a process which is killed leaves a recording of all that had ended. */
class RecordingFile {
  readonly #requests: Branch = { next: new Map() };
  #last?: Written;
  #isBegun = false;
  /** Waits for an item that is worth a file. */
  #held = '';

  constructor(private readonly path: string) {}

  describe(item: Item): void {
    this.#held += itemText(item);
  }

  add(item: Item): void {
    if (!this.#isBegun) {
      mkdirSync(dirname(this.path), { recursive: true });
      if (statSync(this.path, { throwIfNoEntry: false })?.size)
        throw fault('REPLAY_INVALID', `Another runtime is recording to ${this.path}. Give each a file of its own.`);
    }
    appendFileSync(this.path, (this.#isBegun ? '' : HEADER) + this.#held + itemText(item));
    this.#isBegun = true;
    this.#held = '';
  }

  addExchange(request: Request, answer: Ending & Pick<Exchange, 'reply'>): void {
    let [branch, shared] = [this.#requests, 0];
    let base: Written | undefined;
    for (const [index, message] of request.messages.entries()) {
      const key = JSON.stringify(message);
      const next = branch.next.get(key) ?? { next: new Map() };
      branch.next.set(key, next);
      branch = next;
      if (branch.end) [base, shared] = [branch.end, index + 1];
    }
    const known = (base ?? this.#last)?.frame ?? [];
    const frame = FRAME.map((field, index) => {
      const json = JSON.stringify(request[field]);
      // The same string, so that memory holds it once.
      return json === known[index] ? known[index] : json;
    });
    const changes = FRAME.filter((_field, index) => frame[index] !== known[index]).map((field) => [
      field,
      request[field],
    ]);
    const number = (this.#last?.number ?? 0) + 1;
    const messages = request.messages.slice(shared);
    this.add({ request: number, continues: base?.number, ...Object.fromEntries(changes), messages, ...answer });
    branch.end = this.#last = { number, frame };
  }
}
