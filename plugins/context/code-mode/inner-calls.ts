import type { Run, ToolCall, ToolContext, ToolResult } from 'toolpack-runtime/plugin';
import { cutText, isRecord, ToolNames } from 'toolpack-runtime/plugin';
import type { Answer, CallReport } from './protocol.js';

export const NAME = 'code.run';
const MOST_LISTED = 50;
/** How the executor and the built-in tools say that a text is not whole. */
const CUT_NOTE = /^\[Cut[ :].*\]$/m;

export const namesIn = ({ tools }: Run): ToolNames => new ToolNames(tools.map(({ name }) => name));

/** What is remembered of a call. Its arguments and its result may be large. */
interface Made {
  readonly line: string;
  readonly isError: boolean;
  readonly wasCut: boolean;
  readonly mayHaveEffect: boolean;
}

/** The calls of one script. Each takes the executor's path, as a call of the model's would. */
export class InnerCalls {
  readonly #names: ToolNames;
  readonly #pending: Promise<unknown>[] = [];
  readonly #made: Made[] = [];

  constructor(
    private readonly context: ToolContext,
    private readonly maxChars: number,
  ) {
    this.#names = namesIn(context.run);
  }

  get toolNames(): string[] {
    return this.context.run.tools.flatMap(({ name }) => (name === NAME ? [] : this.#names.toWire(name)));
  }

  get count(): number {
    return this.#pending.length;
  }

  /** Resolves to the `Answer`, as JSON. */
  make({ number, name, args }: CallReport): Promise<string> {
    const { run, callId: parentId } = this.context;
    const call = { id: `${parentId}_${this.count + 1}`, parentId, name: this.#names.fromWire(String(name)) };
    const malformed =
      (call.name === NAME && 'A script cannot start another.') || (!isRecord(args) && this.#usageOf(call.name));
    const checked: ToolCall = malformed
      ? { ...call, arguments: {}, malformed }
      : { ...call, arguments: args as ToolCall['arguments'] };
    const result = run.use('executor').execute(run, checked, { maxChars: this.maxChars });
    this.#pending.push(result.then((ended) => this.#note(ended)));
    return result.then((ended) => this.#answerOf(number, ended));
  }

  async ended(): Promise<void> {
    await Promise.all(this.#pending);
  }

  /** What a model must know before it runs a failed script again. */
  describe(): string {
    const lines = this.#made.filter(({ mayHaveEffect }) => mayHaveEffect).map(({ line }) => line);
    if (lines.length === 0) return 'None of its calls changed anything.';
    const earlier = lines.length > MOST_LISTED ? [`(${lines.length - MOST_LISTED} earlier ones)`] : [];
    return ['These calls had already taken effect:', ...earlier, ...lines.slice(-MOST_LISTED)].join('\n');
  }

  /** What may have made the outcome wrong without the script noticing. */
  warnings(): string[] {
    const warn = (what: string, calls: readonly Made[]): string[] =>
      calls[0] ? [`[${calls.length} of ${this.count} ${what}. The first: ${calls[0].line}]`] : [];
    const failed = this.#made.filter(({ isError }) => isError);
    const cut = this.#made.filter(({ wasCut }) => wasCut);
    return [...warn('calls failed', failed), ...warn('results were cut', cut)];
  }

  #usageOf(name: string): string {
    const { required } = this.context.run.tools.find((tool) => tool.name === name)?.parameters ?? {};
    const fields = Array.isArray(required) ? required.map((field) => `${field}: ...`).join(', ') : '';
    return `Its one argument must be an object: tools.${this.#names.toWire(name)}({ ${fields} })`;
  }

  #note({ name, arguments: args, content, isError, failure }: ToolResult): void {
    const effects = this.context.run.tools.find((tool) => tool.name === name)?.effects;
    const wasRefused = failure === 'denied' || failure === 'unknown_tool' || failure === 'invalid_arguments';
    const outcome = isError ? `, which failed: ${cutText(content, 200)}` : '';
    this.#made.push({
      line: `${this.#names.toWire(name)}(${cutText(JSON.stringify(args), 120)})${outcome}`,
      isError,
      wasCut: CUT_NOTE.test(content),
      mayHaveEffect: !wasRefused && !(effects?.length === 1 && effects[0] === 'read'),
    });
  }

  #answerOf(number: number, { content, value, isError }: ToolResult): string {
    const secrets = this.context.run.use('secrets');
    const plain = (_key: string, item: unknown): unknown =>
      typeof item === 'bigint' ? String(item) : typeof item === 'string' ? secrets.redact(item) : item;
    // A short result with a note was cut at a limit that the script can raise, such as a search's number of matches.
    const isTooLong = content.length > this.maxChars / 2 && CUT_NOTE.test(content.slice(content.lastIndexOf('\n')));
    const answer: Answer = { number, content, isError, isTooLong };
    try {
      return JSON.stringify({ ...answer, value }, plain);
    } catch {
      // A value is for programs, and need not be JSON.
      return JSON.stringify(answer);
    }
  }
}
