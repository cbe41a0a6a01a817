import { createHash, randomBytes } from 'node:crypto';
import { portableName } from 'toolpack-runtime/plugin';

const LONGEST_NAME = 64;

/** The names of one list of tools in the form that every API takes, and the way back. */
export class ToolNames {
  readonly #real = new Map<string, string>();
  readonly #clashing = new Set<string>();
  /** Equal for any two lists that spell every name alike. */
  readonly spelling: string;

  /** `taken` are the names of the vendor's own tools. */
  constructor(names: readonly string[], taken: readonly unknown[] = []) {
    const counts = new Map<string, number>();
    for (const plain of names.map(plainName)) counts.set(plain, (counts.get(plain) ?? 0) + 1);
    for (const name of names) {
      const plain = plainName(name);
      if (taken.includes(plain) || (plain !== name && counts.get(plain) !== 1)) this.#clashing.add(name);
      this.#real.set(this.toWire(name), name);
    }
    this.spelling = [...this.#clashing].join('\n');
  }

  toWire(name: string): string {
    const plain = plainName(name);
    if (plain.length <= LONGEST_NAME && !this.#clashing.has(name)) return plain;
    return `${plain.slice(0, LONGEST_NAME - 9)}_${digest(name, 8)}`;
  }

  fromWire(name: string): string {
    return this.#real.get(name) ?? name;
  }
}

function plainName(name: string): string {
  return portableName(name).replace(/^(?![A-Za-z_])/, '_');
}

/** The id itself if it fits `format`, or else a stand-in that is the same for a call and for its result. */
export function wireId(id: string, format: RegExp = /^[\w-]{1,40}$/): string {
  return format.test(id) ? id : digest(id, 9);
}

/** An id for a call that came without one. */
export function syntheticId(vendor: string): string {
  return `${vendor}_${Date.now()}_${randomBytes(5).toString('hex')}`;
}

function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('base64').replace(/\W/g, '').slice(0, length);
}
