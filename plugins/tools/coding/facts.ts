/** Lines count from 1, and columns from 0 in UTF-16 units. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A position with a few words on what is there, usually its line of source. */
export interface Spot extends Position {
  readonly text: string;
}

export const SYMBOL_KINDS = [
  ...['function', 'class', 'method', 'property', 'variable', 'const', 'interface', 'type'],
  ...['enum', 'namespace', 'struct', 'trait', 'impl', 'macro'],
] as const;
export type SymbolKind = (typeof SYMBOL_KINDS)[number];

export interface Declared extends Position {
  readonly name: string;
  readonly kind: SymbolKind;
  readonly endLine: number;
  /** The names of the symbols that it lies in, outermost first. */
  readonly within: readonly string[];
}

export interface Statement {
  readonly line: number;
  readonly text: string;
}

/** What one file's syntax shows. */
export interface Syntax {
  symbols(): Declared[];
  imports(): Statement[];
  exports(): Statement[];
}

export interface Rewrite {
  readonly file: string;
  readonly before: string;
  readonly after: string;
}

/** A name, and the TypeScript and JavaScript files that hold it. */
export interface Mentions {
  readonly name: string;
  readonly files: readonly string[];
  /** Those of `files` in which to look for its declaration. */
  readonly scope: readonly string[];
}
