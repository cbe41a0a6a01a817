import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { fault } from 'toolpack-runtime/plugin';
import { type Exchange, HEADER, type Item, itemText, type Request } from './recording.js';

/** All of a request but its messages. Each field is written only when it has changed. */
const FRAME = ['provider', 'model', 'system', 'tools', 'options'] as const;

export type Ending = Omit<Exchange, keyof Request | 'request' | 'reply'>;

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
export class RecordingFile {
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
