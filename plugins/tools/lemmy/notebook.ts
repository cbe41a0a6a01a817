import { randomUUID } from 'node:crypto';
import type { Node } from 'jsonc-parser';
import { isRecord, messageOf } from 'toolpack-runtime/plugin';

/** nbformat stores text whole or as a list of lines. */
export type Lines = string | readonly string[];

export interface CellOutput {
  readonly text?: Lines;
  readonly data?: Readonly<Record<string, Lines | undefined>>;
  readonly ename?: string;
  readonly evalue?: string;
  readonly traceback?: readonly string[];
}

export interface Cell {
  readonly id?: string;
  readonly cell_type: string;
  readonly source?: Lines;
  readonly outputs?: readonly CellOutput[];
}

export const joined = (lines: Lines = ''): string => [lines].flat().join('');

/** Edits splice the file's text. Parsing and printing it all would turn 1.0 into 1, and round large integers. */
export class Notebook {
  static async parse(text: string, name: string): Promise<Notebook> {
    let data: unknown;
    try {
      data = JSON.parse(text);
    } catch (error) {
      throw new Error(`${name} is not a notebook: ${messageOf(error)}`);
    }
    if (!isRecord(data) || data.nbformat !== 4 || !Array.isArray(data.cells) || !data.cells.every(isRecord)) {
      throw new Error(`${name} is not a notebook in nbformat 4.`);
    }
    const { parseTree, findNodeAtLocation } = await import('jsonc-parser');
    const list = findNodeAtLocation(parseTree(text) as Node, ['cells']) as Node;
    return new Notebook(text, data.cells as unknown as Cell[], list, Number(data.nbformat_minor) >= 5);
  }

  readonly #newline: string;
  readonly #indent: string;

  private constructor(
    private readonly text: string,
    readonly cells: readonly Cell[],
    private readonly list: Node,
    /** Cell ids are required from nbformat 4.5, and forbidden before it. */
    private readonly hasIds: boolean,
  ) {
    [, this.#newline = '', this.#indent = ''] = /^\s*\{(\r?\n)([ \t]*)/.exec(text) ?? [];
  }

  idOf(index: number): string {
    return this.cells[index]?.id ?? `cell-${index}`;
  }

  /** By its own id, or else by its position from 0. */
  indexOf(id: string): number {
    const named = this.cells.findIndex((cell) => cell.id === id);
    const index = named >= 0 ? named : Number(/^(?:cell-)?(\d+)$/.exec(id)?.[1]);
    if (index < this.cells.length) return index;
    const ids = this.cells.slice(0, 100).map((_cell, each) => this.idOf(each));
    throw new Error(`There is no cell "${id}". The cells are: ${ids.join(', ') || 'none'}.`);
  }

  inserted(index: number, type: string, source: string): { text: string; id: string } {
    const id = this.hasIds ? randomUUID().slice(0, 8) : undefined;
    const fields = new Map([['metadata', '{}']]);
    if (id) fields.set('id', JSON.stringify(id));
    const cell = this.#print(fields, type, source);
    const [previous, next] = [this.#node(index - 1), this.#node(index)];
    let text = this.#splice(this.list.offset, end(this.list), `[${this.#break(2)}${cell}${this.#break(1)}]`);
    if (previous) text = this.#splice(end(previous), end(previous), `,${this.#break(2)}${cell}`);
    else if (next) text = this.#splice(next.offset, next.offset, `${cell},${this.#break(2)}`);
    return { text, id: id ?? `cell-${index}` };
  }

  replaced(index: number, type: string, source: string): string {
    const node = this.#node(index) as Node;
    const fields = new Map<string, string>();
    for (const { children: [key, value] = [] } of node.children ?? []) {
      if (key && value) fields.set(key.value, this.text.slice(value.offset, end(value)));
    }
    return this.#splice(node.offset, end(node), this.#print(fields, type, source));
  }

  deleted(index: number): string {
    const [previous, node, next] = [this.#node(index - 1), this.#node(index) as Node, this.#node(index + 1)];
    if (next) return this.#splice(node.offset, next.offset, '');
    return previous ? this.#splice(end(previous), end(node), '') : this.#splice(this.list.offset, end(this.list), '[]');
  }

  /** `fields` holds JSON text by key. Outputs go, since they belong to the old source. */
  #print(fields: Map<string, string>, type: string, source: string): string {
    const lines = source.replaceAll('\r\n', '\n').match(/[^\n]*\n|[^\n]+/g) ?? [];
    fields.set('cell_type', JSON.stringify(type));
    fields.set('source', JSON.stringify(lines, null, this.#indent).replaceAll('\n', this.#break(3)));
    if (type === 'code') fields.set('execution_count', 'null').set('outputs', '[]').delete('attachments');
    else for (const key of ['execution_count', 'outputs']) fields.delete(key);
    const printed = [...fields.keys()]
      .sort()
      .map((key) => `${this.#break(3)}${JSON.stringify(key)}: ${fields.get(key)}`);
    return `{${printed.join(',')}${this.#break(2)}}`;
  }

  #node(index: number): Node | undefined {
    return this.list.children?.[index];
  }

  #break(depth: number): string {
    return this.#newline + this.#indent.repeat(depth);
  }

  #splice(from: number, to: number, inserted: string): string {
    return this.text.slice(0, from) + inserted + this.text.slice(to);
  }
}

const end = ({ offset, length }: Node): number => offset + length;
