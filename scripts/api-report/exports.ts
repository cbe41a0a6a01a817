import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import ts from 'typescript';
import { KIT } from '../build/packages.js';
import { WIRE } from '../build/types.js';

export interface Exports {
  readonly entries: string[];
  readonly declarations: string[];
}

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

const isOurs = (node: ts.Node): boolean => resolve(node.getSourceFile().fileName).startsWith(resolve('dist'));

const isType = (node: ts.Node): boolean =>
  ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isClassDeclaration(node);

/** What each import of the package offers, read from the built declarations. Throws if a value has no JSDoc. */
export async function describeExports(): Promise<Exports> {
  const { name, exports } = JSON.parse(await readFile('package.json', 'utf8'));
  const files = Object.entries<{ types?: string }>(exports).flatMap(([path, { types }]) =>
    types ? [[name + path.slice(1), types] as const] : [],
  );
  const program = ts.createProgram([...files.map(([, file]) => file), ...WIRE], { module: ts.ModuleKind.NodeNext });
  const checker = program.getTypeChecker();
  const target = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const exportsOf = (file: string): ts.Symbol[] =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file) as ts.Node) as ts.Symbol);

  const reached = new Set<ts.Node>();
  function reach(symbol: ts.Symbol, filter: (node: ts.Node) => boolean): void {
    for (const node of target(symbol).declarations ?? []) {
      if (reached.has(node) || !isOurs(node) || !filter(node)) continue;
      reached.add(node);
      follow(node);
    }
  }
  // Only types: a constant that a type is derived from is a schema, and those have sections of their own.
  function follow(node: ts.Node): void {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) reach(symbol, isType);
    ts.forEachChild(node, follow);
  }

  const isDocumented = (symbol: ts.Symbol, needsExample: boolean): boolean =>
    symbol.getDocumentationComment(checker).length > 0 &&
    (!needsExample || symbol.getJsDocTags(checker).some((tag) => tag.name === 'example'));

  const undocumented: string[] = [];
  const entries = files.flatMap(([path, file]) => {
    const names = exportsOf(file).map((symbol) => {
      const isTypeOnly = symbol.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
      const isValue = !isTypeOnly && target(symbol).flags & ts.SymbolFlags.Value;
      if (isValue && !isDocumented(target(symbol), path === KIT)) undocumented.push(symbol.name);
      reach(symbol, () => true);
      return isValue ? `  ${symbol.name}` : `  type ${symbol.name}`;
    });
    return [path, ...names.sort()];
  });
  if (undocumented.length > 0)
    throw new Error(`These exports have no JSDoc, or in the kit no example: ${undocumented.join(', ')}`);
  for (const symbol of WIRE.flatMap(exportsOf)) reach(symbol, isType);
  return { entries, declarations: [...new Set([...reached].map(print))].sort() };
}

/** Without what would change when a declaration only moves to another file. */
function print(node: ts.Node): string {
  return printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^(export )?(declare )?/, ts.isVariableDeclaration(node) ? 'const ' : '')
    .replace(/import\("[^"]*"\)\./g, '')
    .replace(/^ +(#private;|private (?!constructor).*)\n/gm, '')
    .replaceAll('    ', '  ');
}
