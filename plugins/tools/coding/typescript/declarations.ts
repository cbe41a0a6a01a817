import ts from 'typescript';
import type { Mentions, Spot } from '../facts.js';
import { distinct, keyOf, namesIn, type Offset, offsetOfSpan, spotAt } from './positions.js';
import type { Project } from './project.js';

/** Whether `name` brings a thing into being, rather than using, importing or passing on one from elsewhere. */
function declares(name: ts.MemberName): boolean {
  const { parent } = name;
  if ((parent as ts.NamedDeclaration).name !== name) return false;
  if (ts.isImportSpecifier(parent) || ts.isExportSpecifier(parent)) return parent.propertyName !== undefined;
  if (
    ts.isBindingElement(parent) &&
    /\b(require|import)\(/.test(ts.walkUpBindingElementsAndPatterns(parent).initializer?.getText() ?? '')
  ) {
    return parent.propertyName !== undefined;
  }
  return !(
    ts.isPropertyAccessExpression(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isShorthandPropertyAssignment(parent) ||
    ts.isJsxAttribute(parent)
  );
}

/**
 * Where the things of that name in `scope` are declared. Those that the files declare or import come before
 * any that they merely reach, so that a local `parse` is not confused with `JSON.parse`.
 */
export function declarationsOf(
  projects: readonly Project[],
  { name, scope }: Mentions,
  isWanted: (node: ts.MemberName) => boolean = () => true,
): Offset[] {
  const uses = scope.flatMap((file) => {
    const project = projects.find((each) => each.source(file));
    const source = project?.source(file);
    return project && source
      ? namesIn(source, (node) => node.text === name && isWanted(node)).map((node) => ({ project, node }))
      : [];
  });
  const own = uses.filter(
    ({ node }) => declares(node) || ts.isImportSpecifier(node.parent) || ts.isBindingElement(node.parent),
  );
  const found = (own.length > 0 ? own : uses).flatMap(({ project, node }): Offset[] => {
    const at = { file: node.getSourceFile().fileName, start: node.getStart() };
    if (declares(node)) return [at];
    const definitions = (project.service.getDefinitionAtPosition(at.file, at.start) ?? [])
      .map(offsetOfSpan)
      .filter(({ file, start }) => project.source(file)?.text.startsWith(name, start));
    return definitions.length > 0 ? definitions : [at];
  });
  return distinct(found, keyOf);
}

export function sourceIn(projects: readonly Project[], file: string): ts.SourceFile {
  return projects.find((project) => project.source(file))?.source(file) as ts.SourceFile;
}

export const spotIn = (projects: readonly Project[], { file, start }: Offset): Spot =>
  spotAt(sourceIn(projects, file), start);
