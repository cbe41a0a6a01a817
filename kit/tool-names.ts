import { portableName } from './text.js';

const LONGEST_NAME = 64;

/**
 * The names of one list of tools in the form that every API takes, and so as a model knows them, and the way back.
 * @example const known = new ToolNames(run.tools.map((tool) => tool.name)).toWire('fs.read_file');
 */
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
    const digest = process.getBuiltinModule('node:crypto').hash('sha256', name, 'base64').replace(/\W/g, '');
    return `${plain.slice(0, LONGEST_NAME - 9)}_${digest.slice(0, 8)}`;
  }

  fromWire(name: string): string {
    return this.#real.get(name) ?? name;
  }
}

function plainName(name: string): string {
  return portableName(name).replace(/^(?![A-Za-z_])/, '_');
}
