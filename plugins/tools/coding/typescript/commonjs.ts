import ts from 'typescript';
import { keyOf, nodesIn, type Offset } from './positions.js';
import type { Project } from './project.js';

const offsetOf = (node: ts.Node): Offset => ({
  file: node.getSourceFile().fileName,
  start: node.getStart() + Number(ts.isStringLiteralLike(node)),
});
const isExports = (node: ts.Node): boolean => /^(module\.)?exports$/.test(node.getText());
const isRequire = (node: ts.Node | undefined): boolean =>
  node !== undefined && ts.isCallExpression(node) && node.expression.getText() === 'require';

/**
 * The places where CommonJS exports or imports a thing under its own name. The compiler takes each for another thing, or
 * misses it. `known` holds the places that are the thing's so far.
 */
export function commonJsUses(
  projects: readonly Project[],
  name: string,
  known: ReadonlyMap<string, ts.RenameLocation>,
): Offset[] {
  const locationOf = (node: ts.Node | undefined): ts.RenameLocation | undefined =>
    node && known.get(keyOf(offsetOf(node)));
  // A field that becomes `old: new` keeps its name.
  const isRenamed = (declaration: ts.Declaration): boolean => {
    const location = locationOf(ts.getNameOfDeclaration(declaration));
    return location !== undefined && !location.prefixText;
  };
  return projects.flatMap((project) => {
    const checker = project.program.getTypeChecker();
    const isUse = (node: ts.Node): boolean => {
      const value = exportedAs(node);
      if (value) return locationOf(value) !== undefined;
      return moduleOf(node, checker)?.getProperty(name)?.declarations?.some(isRenamed) ?? false;
    };
    return project
      .ownSources()
      .filter(({ text }) => text.includes(name))
      .flatMap((source) => mentionsIn(source, name).filter(isUse).map(offsetOf));
  });
}

/** The value that `name` exports, as in `exports.a = a`, `module.exports = { a: a }` and `module.exports = { a }`. */
function exportedAs(name: ts.Node): ts.Node | undefined {
  const { parent } = name;
  if (ts.isPropertyAccessExpression(parent) && parent.name === name && isExports(parent.expression))
    return ts.isBinaryExpression(parent.parent) && parent.parent.left === parent ? parent.parent.right : undefined;
  if (!ts.isShorthandPropertyAssignment(parent) && !(ts.isPropertyAssignment(parent) && parent.name === name))
    return undefined;
  const assignment = parent.parent.parent;
  if (!ts.isBinaryExpression(assignment) || !isExports(assignment.left)) return undefined;
  return ts.isPropertyAssignment(parent) ? parent.initializer : name;
}

/** The type of the module or object that `name` is taken from. */
function moduleOf(name: ts.Node, checker: ts.TypeChecker): ts.Type | undefined {
  const { parent } = name;
  const isSource =
    (ts.isImportSpecifier(parent) || ts.isBindingElement(parent)) && (parent.propertyName ?? parent.name) === name;
  if (isSource && ts.isImportSpecifier(parent)) {
    const file = checker.getSymbolAtLocation(parent.parent.parent.parent.moduleSpecifier);
    return file && checker.getTypeOfSymbol(file.exports?.get(ts.InternalSymbolName.ExportEquals) ?? file);
  }
  if (ts.isPropertyAccessExpression(parent) && parent.name === name)
    return checker.getTypeAtLocation(parent.expression);
  if (ts.isElementAccessExpression(parent) && ts.isStringLiteralLike(name))
    return checker.getTypeAtLocation(parent.expression);
  const owner = isSource && ts.isBindingElement(parent) && parent.parent.parent.initializer;
  if (!owner) return undefined;
  const isRequired = checker
    .getSymbolAtLocation(owner)
    ?.declarations?.some((made) => ts.isVariableDeclaration(made) && isRequire(made.initializer));
  return isRequire(owner) || isRequired ? checker.getTypeAtLocation(owner) : undefined;
}

/** The identifiers of that name, and the strings that stand for one, as in `a['name']`. */
function mentionsIn(source: ts.SourceFile, name: string): ts.Node[] {
  return nodesIn(source, (node) => (ts.isIdentifier(node) || ts.isStringLiteralLike(node)) && node.text === name);
}
