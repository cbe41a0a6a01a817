import { appendFile, readFile, writeFile } from 'node:fs/promises';
import pLimit from 'p-limit';

const MOST_ENTRIES = 500;
const LONGEST_STORED = 10_000;

/** What was typed, in this chat and in earlier ones. The file has a JSON string a line, so that chats can share it. */
export class History {
  readonly #inOrder = pLimit(1);

  private constructor(
    private readonly file: string,
    /** Oldest first. */
    readonly entries: string[],
  ) {}

  static async open(file: string): Promise<History> {
    await appendFile(file, '', { mode: 0o600 });
    const stored = new TextDecoder()
      .decode(await readFile(file))
      .split('\n')
      .flatMap(entryIn);
    const entries = stored.slice(-MOST_ENTRIES);
    if (stored.length > 2 * MOST_ENTRIES) await writeFile(file, entries.map(toLine).join(''));
    return new History(file, entries);
  }

  async add(text: string): Promise<void> {
    if (text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (text.length <= LONGEST_STORED) await this.#inOrder(() => appendFile(this.file, toLine(text), { mode: 0o600 }));
  }

  saved(): Promise<void> {
    return this.#inOrder(() => {});
  }
}

const toLine = (text: string): string => `${JSON.stringify(text)}\n`;

function entryIn(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}
