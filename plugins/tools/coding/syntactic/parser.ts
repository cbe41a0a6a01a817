import { parse, registerDynamicLanguage, type SgNode } from '@ast-grep/napi';
import type { Declared, Position, Spot, Statement, SymbolKind, Syntax } from '../facts.js';
import { languageOf } from '../languages.js';
import { oneLine, readSource } from '../sources.js';
import { declarators, field, type Grammar, grammars } from './grammars.js';

export async function createParser(): Promise<(file: string) => ParsedFile> {
  // ast-grep takes only its first registration, so all grammars go in together.
  registerDynamicLanguage({
    python: (await import('@ast-grep/lang-python')).default,
    go: (await import('@ast-grep/lang-go')).default,
    rust: (await import('@ast-grep/lang-rust')).default,
    java: (await import('@ast-grep/lang-java')).default,
    c: (await import('@ast-grep/lang-c')).default,
    cpp: (await import('@ast-grep/lang-cpp')).default,
  });
  return (file) => new ParsedFile(file);
}

const HOLDS_MEMBERS: readonly SymbolKind[] = ['class', 'struct', 'impl', 'trait'];
const AS_MEMBER: Partial<Record<SymbolKind, SymbolKind>> = { function: 'method', variable: 'property' };

/** A file in a language of which only the syntax is known. */
export class ParsedFile implements Syntax {
  readonly #lines: readonly string[];
  readonly #root: SgNode;
  readonly #grammar: Grammar;

  constructor(private readonly file: string) {
    const language = languageOf(file) as keyof typeof grammars;
    const text = readSource(file).toWellFormed().replace(/\r\n?/g, '\n');
    this.#lines = text.split('\n');
    // A last line without its line break is an error to some grammars.
    this.#root = parse(language, text.endsWith('\n') ? text : `${text}\n`).root();
    this.#grammar = grammars[language];
  }

  symbols(): Declared[] {
    return this.#declarations().map(({ symbol }) => symbol);
  }

  imports(): Statement[] {
    return this.#all(this.#grammar.imports).map((node) => ({
      line: this.#start(node).line,
      text: oneLine(node.text(), 1000),
    }));
  }

  exports(): Statement[] {
    const declarations = this.#declarations();
    const list = declarations.find(({ symbol }) => symbol.name === '__all__' && symbol.within.length === 0);
    if (list) {
      const names = list.node.findAll({ rule: { kind: 'string_content' } });
      return names.map((name) => ({ line: this.#start(name).line, text: name.text() }));
    }
    const exported = declarations
      .filter(({ node, symbol }) => this.#grammar.isExported(node, symbol.name))
      .map(({ symbol: { line, kind, within, name } }) => ({ line, text: `${kind} ${[...within, name].join('.')}` }));
    return [...this.imports().filter(({ text }) => /^pub\b/.test(text)), ...exported];
  }

  errors(): Spot[] {
    const errors: Spot[] = [];
    for (const node of this.#root.findAll({ rule: { any: [{ kind: 'ERROR' }, { regex: '^$' }] } })) {
      const kind = node.kind();
      if (kind === 'ERROR')
        errors.push({ ...this.#start(node), text: `syntax error near: ${oneLine(node.text(), 80)}` });
      // The parser marks what it had to assume with a node that has no text. Contents may be empty by right.
      else if (node.parent() && !String(kind).endsWith('content'))
        errors.push({ ...this.#start(node), text: `syntax error: missing ${kind}` });
    }
    return errors;
  }

  nameAt({ line, column }: Position): string | undefined {
    const words = [...(this.#lines[line - 1] ?? '').matchAll(/[\p{ID_Continue}$]+/gu)];
    return words.find((word) => word.index <= column && column <= word.index + word[0].length)?.[0];
  }

  /** The identifiers that are spelt `name`, which leaves out comments and strings. */
  occurrences(name: string, withDeclarations: boolean): Spot[] {
    const declared = withDeclarations
      ? []
      : this.symbols().filter((symbol) => symbol.name === name && symbol.kind !== 'impl');
    return this.#root
      .findAll({ rule: { regex: `^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$` } })
      .filter((node) => node.isLeaf() && String(node.kind()).endsWith('identifier'))
      .map((node) => this.#start(node))
      .filter((at) => !declared.some(({ line, column }) => line === at.line && column === at.column))
      .map((at) => ({ ...at, text: oneLine(this.#lines[at.line - 1] ?? '') }));
  }

  #declarations(): { node: SgNode; symbol: Declared }[] {
    const found: { node: SgNode; symbol: Declared }[] = [];
    const open: { end: number; symbol: Declared }[] = [];
    for (const node of this.#all(Object.keys(this.#grammar.declarations))) {
      const rule = this.#grammar.declarations[String(node.kind())];
      const kind = typeof rule === 'function' ? rule(node) : rule;
      if (!kind) continue;
      const { start, end } = node.range();
      while (open.length > 0 && (open.at(-1)?.end ?? 0) <= start.index) open.pop();
      const isMember = HOLDS_MEMBERS.some((holder) => holder === open.at(-1)?.symbol.kind);
      const symbols = namesOf(node).map(({ name, owners }) => ({
        ...this.#start(name),
        name: name.text(),
        kind: ((isMember || owners.length > 0) && AS_MEMBER[kind]) || kind,
        endLine: end.column === 0 ? end.line : end.line + 1,
        within: [...open.map(({ symbol }) => symbol.name), ...owners],
      }));
      for (const symbol of symbols) found.push({ node, symbol });
      if (symbols[0] && kind !== 'variable') open.push({ end: end.index, symbol: symbols[0] });
    }
    return found;
  }

  #all(kinds: readonly string[]): SgNode[] {
    return this.#root.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } });
  }

  #start(node: SgNode): Position {
    const { line, column } = node.range().start;
    return { file: this.file, line: line + 1, column };
  }
}

/** The names that a node declares, each with the types that it is declared for from outside, as in `Shape::area`. */
function namesOf(node: SgNode): { name: SgNode; owners: string[] }[] {
  const holders = node.kind() === 'impl_item' ? ['type'] : ['name', 'declarator', 'left'];
  const named: SgNode[] =
    holders.map((holder) => node.fieldChildren(holder as never)).find((nodes) => nodes.length > 0) ?? [];
  const receiver = field(node, 'receiver')?.find({ rule: { kind: 'type_identifier' } });
  return named
    .filter((each) => each.isNamed())
    .map((each) => {
      const owners = receiver ? [receiver.text()] : [];
      let name = ((each.kind() === 'variable_declarator' && field(each, 'name')) || declarators(each).at(-1)) as SgNode;
      for (; name.kind() === 'qualified_identifier'; name = field(name, 'name') as SgNode)
        owners.push(field(name, 'scope')?.text() ?? '');
      return { name: name.kind() === 'generic_type' ? (field(name, 'type') ?? name) : name, owners };
    });
}
