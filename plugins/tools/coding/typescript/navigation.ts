import type ts from 'typescript';
import type { Mentions, Position, Spot } from '../facts.js';
import { declarationsOf, sourceIn, spotIn } from './declarations.js';
import { inOrder, keyOf, namesIn, offsetAt, offsetOfSpan, positionAt } from './positions.js';
import type { Project } from './project.js';
import type { Projects } from './projects.js';
import { parseFile } from './syntax.js';

export function nameAt(at: Position): string | undefined {
  const source = parseFile(at.file);
  const offset = offsetAt(source, at);
  return namesIn(source, (name) => name.pos <= offset && offset <= name.end && name.getStart() <= offset)[0]?.text;
}

export function definitionsOf(projects: Projects, at: Position): Spot[] {
  const project = projects.of(at.file);
  const found = project.service.getDefinitionAtPosition(at.file, offsetAt(sourceIn([project], at.file), at)) ?? [];
  return inOrder(
    found.filter(({ fileName }) => project.source(fileName)).map((span) => spotIn([project], offsetOfSpan(span))),
  );
}

export interface Referenced {
  readonly declaration: Spot;
  readonly references: Spot[];
}

/** One entry for each distinct thing of that name. */
export function referencesTo(all: Projects, mentions: Mentions, withDeclarations: boolean): Referenced[] {
  const projects = all.covering(mentions.files);
  const declarations = declarationsOf(projects, mentions);
  const declared = new Set(declarations.map(keyOf));
  const seen = new Set<string>();
  return declarations.flatMap((declaration) => {
    if (seen.has(keyOf(declaration))) return [];
    const uses = projects
      .filter((project) => project.source(declaration.file))
      .flatMap(({ service }) => service.getReferencesAtPosition(declaration.file, declaration.start) ?? [])
      .map(offsetOfSpan);
    for (const use of uses) seen.add(keyOf(use));
    const wanted = uses.filter((use) => withDeclarations || !declared.has(keyOf(use)));
    return {
      declaration: spotIn(projects, declaration),
      references: inOrder(wanted.map((use) => spotIn(projects, use))),
    };
  });
}

export interface Calls {
  readonly subject: Spot;
  /** Each at the call, with the caller's name. */
  readonly incoming: Spot[];
  /** Each at the callee's declaration, with its name. */
  readonly outgoing: Spot[];
}

export function callsOf(all: Projects, at: Position, files: readonly string[]): Calls {
  const projects = all.covering([at.file, ...files]);
  const home = projects.find((project) => project.source(at.file)) as Project;
  const [item] = [home.service.prepareCallHierarchy(at.file, offsetAt(sourceIn([home], at.file), at)) ?? []].flat();
  if (!item) throw new Error(`There is no function at line ${at.line}, column ${at.column}. Point at its name.`);
  const named = ({ file, name, kind, containerName }: ts.CallHierarchyItem, { start }: ts.TextSpan): Spot => ({
    ...positionAt(sourceIn(projects, file), start),
    text: name === file ? '(top level)' : `${kind} ${containerName ? `${containerName}.` : ''}${name}`,
  });
  const { start } = item.selectionSpan;
  const incoming = projects
    .filter((project) => project.source(item.file))
    .flatMap(({ service }) => service.provideCallHierarchyIncomingCalls(item.file, start))
    .flatMap(({ from, fromSpans }) => fromSpans.map((span) => named(from, span)));
  const outgoing = home.service
    .provideCallHierarchyOutgoingCalls(item.file, start)
    .map(({ to }) => named(to, to.selectionSpan));
  return { subject: named(item, item.selectionSpan), incoming: inOrder(incoming), outgoing: inOrder(outgoing) };
}
