import ts from 'typescript';
import type { Declared, Statement, SymbolKind, Syntax } from '../facts.js';
import { oneLine, readSource } from '../sources.js';
import { positionAt } from './positions.js';

const { SyntaxKind } = ts;

const KINDS: Partial<Record<ts.SyntaxKind, SymbolKind>> = {
  [SyntaxKind.FunctionDeclaration]: 'function',
  [SyntaxKind.ClassDeclaration]: 'class',
  [SyntaxKind.InterfaceDeclaration]: 'interface',
  [SyntaxKind.TypeAliasDeclaration]: 'type',
  [SyntaxKind.EnumDeclaration]: 'enum',
  [SyntaxKind.EnumMember]: 'const',
  [SyntaxKind.ModuleDeclaration]: 'namespace',
  [SyntaxKind.Constructor]: 'method',
  [SyntaxKind.MethodDeclaration]: 'method',
  [SyntaxKind.MethodSignature]: 'method',
  [SyntaxKind.GetAccessor]: 'property',
  [SyntaxKind.SetAccessor]: 'property',
  [SyntaxKind.PropertyDeclaration]: 'property',
};

export function parseFile(file: string): ts.SourceFile {
  return ts.createSourceFile(file, readSource(file), ts.ScriptTarget.Latest, true);
}

/** Needs no project, so it answers at once even where the language service is cold. */
export function syntaxOf(file: string): Syntax {
  const source = parseFile(file);
  const statements = (describe: (node: ts.Node) => string[]): Statement[] => {
    const found: Statement[] = [];
    const visit = (node: ts.Node): void => {
      for (const text of describe(node))
        found.push({ line: positionAt(source, node.getStart()).line, text: oneLine(text, 1000) });
      node.forEachChild(visit);
    };
    visit(source);
    return found;
  };
  return {
    symbols: () => symbolsIn(source),
    imports: () =>
      statements((node) =>
        isImport(node) ? [(ts.isVariableDeclaration(node.parent) ? node.parent : node).getText()] : [],
      ),
    exports: () => statements(exportsOf),
  };
}

function symbolsIn(root: ts.Node): Declared[] {
  const source = root.getSourceFile();
  const found: Declared[] = [];
  const visit = (node: ts.Node, within: readonly string[]): void => {
    const kind = kindOf(node);
    const nameNode = kind && ts.getNameOfDeclaration(node as ts.Declaration);
    const name = nameNode ? nameNode.getText() : ts.isConstructorDeclaration(node) ? 'constructor' : 'default';
    if (kind) {
      const endLine = positionAt(source, node.end).line;
      found.push({ ...positionAt(source, (nameNode ?? node).getStart()), name, kind, endLine, within });
    }
    // A constructor's parameter declares a property of the class, not of the constructor.
    node.forEachChild((child) => visit(child, kind && !ts.isParameter(child) ? [...within, name] : within));
  };
  visit(root, []);
  return found;
}

/** Local variables are left out: they would drown an outline. */
function kindOf(node: ts.Node): SymbolKind | undefined {
  if (ts.isPropertySignature(node)) {
    return ts.isInterfaceDeclaration(node.parent) || ts.isTypeAliasDeclaration(node.parent.parent)
      ? 'property'
      : undefined;
  }
  if (ts.isParameter(node)) return ts.isParameterPropertyDeclaration(node, node.parent) ? 'property' : undefined;
  if (!ts.isVariableDeclaration(node) && !ts.isBindingElement(node)) return KINDS[node.kind];
  if (!ts.isIdentifier(node.name)) return undefined;
  if (node.initializer && ts.isFunctionLike(node.initializer)) return 'function';
  if (node.initializer && ts.isClassExpression(node.initializer)) return 'class';
  const declaration = ts.isBindingElement(node) ? ts.walkUpBindingElementsAndPatterns(node) : node;
  const statement = declaration.parent.parent;
  const isTopLevel =
    ts.isVariableStatement(statement) && (ts.isSourceFile(statement.parent) || ts.isModuleBlock(statement.parent));
  if (!isTopLevel) return undefined;
  return ts.getCombinedNodeFlags(node) & ts.NodeFlags.Const ? 'const' : 'variable';
}

function isImport(node: ts.Node): boolean {
  if (ts.isCallExpression(node)) {
    const { expression } = node;
    return (
      expression.kind === SyntaxKind.ImportKeyword || (ts.isIdentifier(expression) && expression.text === 'require')
    );
  }
  if (ts.isExportDeclaration(node)) return node.moduleSpecifier !== undefined;
  return ts.isImportDeclaration(node) || ts.isImportEqualsDeclaration(node);
}

function exportsOf(node: ts.Node): string[] {
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === SyntaxKind.EqualsToken) {
    return /^(module\.)?exports\b/.test(node.left.getText()) ? [oneLine(node.getText())] : [];
  }
  if (!node.parent || !ts.isSourceFile(node.parent)) return [];
  if (ts.isExportDeclaration(node)) return [node.getText()];
  if (ts.isExportAssignment(node)) return [oneLine(node.getText())];
  const modifiers = ts.canHaveModifiers(node) ? (ts.getModifiers(node) ?? []).map(({ kind }) => kind) : [];
  if (!modifiers.includes(SyntaxKind.ExportKeyword)) return [];
  const prefix = modifiers.includes(SyntaxKind.DefaultKeyword) ? 'default ' : '';
  return symbolsIn(node)
    .filter(({ within }) => within.length === 0)
    .map(({ kind, name }) => `${prefix}${kind} ${name}`);
}
