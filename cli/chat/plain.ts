import { createInterface } from 'node:readline';
import { untilAborted } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { harmless } from '../terminal.js';
import { Chat, type ChatSetup } from './chat.js';
import { parseInput } from './input.js';
import { Layout } from './layout.js';
import type { View } from './view.js';

/** A chat over plain streams: replies and the output of commands go to stdout, and all else to stderr. */
export class PlainChat implements View {
  readonly layout = new Layout(false, () => Number.POSITIVE_INFINITY);
  readonly #lines = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })[
    Symbol.asyncIterator
  ]();
  /** A read that was given up still has the next line. */
  #reading?: Promise<IteratorResult<string>>;
  #readers = 0;
  #isMidLine = false;

  constructor(private readonly setup: ChatSetup) {}

  async run(): Promise<number> {
    const { signal } = this.setup.terminal;
    const chat = new Chat(this.setup, this);
    let allWorked = true;
    try {
      await chat.open();
      for (let line = await this.#read(signal); line !== undefined; line = await this.#read(signal)) {
        const input = parseInput(line.trim());
        if (input.name === 'exit') break;
        if (input.text && !(await untilAborted(chat.take(input), signal))) allWorked = false;
      }
      return allWorked ? EXIT.ok : EXIT.failed;
    } finally {
      await chat.close();
    }
  }

  /** The streams are for programs too, which would take it for a reply. */
  recap(): void {}

  stream(text: string): void {
    process.stdout.write(harmless(text.replaceAll('\r', '')));
    if (text) this.#isMidLine = !text.endsWith('\n');
  }

  endReply(): void {
    if (this.#isMidLine) this.stream('\n');
  }

  print(rows: readonly string[]): void {
    for (const row of rows) process.stdout.write(`${row}\n`);
  }

  report(rows: readonly string[]): void {
    for (const row of rows) process.stderr.write(`${row}\n`);
  }

  async ask(question: readonly string[], signal: AbortSignal): Promise<string> {
    this.report(question);
    return (await this.#read(signal).catch(() => '')) ?? '';
  }

  async #read(signal: AbortSignal): Promise<string | undefined> {
    this.#reading ??= this.#lines.next();
    const reading = this.#reading;
    const reader = ++this.#readers;
    const { value } = await untilAborted(reading, signal);
    // A question that came meanwhile takes the line, which is then no message.
    if (reader !== this.#readers) return '';
    this.#reading = undefined;
    return value;
  }
}
