import { createInterface } from 'node:readline/promises';
import { styleText } from 'node:util';
import pLimit from 'p-limit';
import { cutText } from 'toolpack-runtime/plugin';

/** Text from a model, a tool or a config file, with nothing left in it that a terminal would act on. */
export function harmless(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (code) => `\\u{${code.charCodeAt(0).toString(16)}}`);
}

export function oneLine(text: string, length: number): string {
  const flat = text
    .slice(0, length * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return flat.length > length || text.length > length * 4 ? `${cutText(flat, length - 1)}…` : flat;
}

export type Style = Parameters<typeof styleText>[0];

/** Something that draws the screen itself, and so must show what others have to say. It gets their text as it is. */
export interface ScreenOwner {
  say(text: string, style?: Style): void;
  ask(question: string, signal: AbortSignal): Promise<string>;
}

/** Resolves to the answer, in lower case unless `keepCase`, and to '' on Ctrl+D. `signal` withdraws the question. */
type Ask = (
  question: string,
  options?: { readonly keepCase?: boolean; readonly signal?: AbortSignal },
) => Promise<string>;

/** Progress and questions. They go to stderr, so that stdout holds the result alone. */
export class Terminal {
  readonly #oneAtATime = pLimit(1);
  /** Lines that came while a question was waiting for its answer. */
  #held?: string[];
  #owner?: ScreenOwner;

  /** `signal` ends any question, and `interrupt` is Ctrl+C, which a question reads as a key instead of a signal. */
  constructor(
    readonly signal: AbortSignal,
    private readonly interrupt: () => void,
  ) {}

  get canAsk(): boolean {
    return Boolean(process.stdin.isTTY && process.stderr.isTTY);
  }

  /** Returns the way to take it back. */
  lendTo(owner: ScreenOwner): () => void {
    this.#owner = owner;
    return () => {
      this.#owner = undefined;
    };
  }

  say(text: string, style?: Style): void {
    if (this.#owner) return void this.#owner.say(text, style);
    const colour = style && process.stderr.isTTY && process.stderr.hasColors();
    const line = `${colour ? styleText(style, harmless(text), { validateStream: false }) : harmless(text)}\n`;
    if (this.#held) this.#held.push(line);
    else process.stderr.write(line);
  }

  /** Gives `converse` the terminal to itself. */
  exclusively<Value>(converse: (ask: Ask) => Promise<Value>): Promise<Value> {
    const ask: Ask = async (question, { keepCase, signal } = {}) => {
      const answer = (await this.#ask(question, signal ? AbortSignal.any([this.signal, signal]) : this.signal)).trim();
      return keepCase ? answer : answer.toLowerCase();
    };
    return this.#oneAtATime(() => converse(ask));
  }

  async #ask(question: string, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    if (this.#owner) return this.#owner.ask(question, signal);
    const lines = harmless(question).split('\n');
    const prompt = lines.pop() ?? '';
    process.stderr.write(lines.map((line) => `${line}\n`).join(''));
    const reader = createInterface({ input: process.stdin, output: process.stderr }).on('SIGINT', this.interrupt);
    this.#held = [];
    try {
      const closed = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
      return await Promise.race([closed, reader.question(prompt, { signal })]);
    } finally {
      reader.close();
      process.stderr.write(this.#held.join(''));
      this.#held = undefined;
    }
  }
}
