import type ts from 'typescript';
import type { Mentions, Rewrite, Spot } from '../facts.js';
import { commonJsUses } from './commonjs.js';
import { declarationsOf, sourceIn, spotIn } from './declarations.js';
import { applyChanges, distinct, inOrder, keyOf, type Offset, offsetOfSpan, positionAt } from './positions.js';
import { mustBeIdentifier, problemsAddedBy } from './problems.js';
import { isInstalled, type Project } from './project.js';
import type { Projects } from './projects.js';

export interface Renaming extends Mentions {
  readonly newName: string;
  /** Picks one of several things of that name. */
  readonly line?: number;
  readonly column?: number;
}

export type Renamed = { readonly candidates: Spot[] } | { readonly spots: Spot[]; readonly rewrites: Rewrite[] };

/** Keeps `{ a }` meaning the same by writing `{ a: b }`. */
const PREFERENCES = { providePrefixAndSuffixTextForRename: true };

/** Works out a rename and proves it harmless. Writes nothing. */
export function rename(all: Projects, renaming: Renaming): Renamed {
  const { name, newName, line, column } = renaming;
  mustBeIdentifier(newName);
  const projects = all.covering(renaming.files);
  const spotOf = (at: Offset): Spot => spotIn(projects, at);
  const declarations = declarationsOf(projects, renaming, (node) => {
    const at = positionAt(node.getSourceFile(), node.getStart());
    return (
      at.line === (line ?? at.line) &&
      (column === undefined || (at.column <= column && column <= at.column + name.length))
    );
  });

  const things = renamablesAmong(projects, declarations, name);
  const [thing] = things;
  if (!thing || things.length > 1) return { candidates: inOrder(things.map(({ declaration }) => spotOf(declaration))) };

  const { declaration, locations } = thing;
  const owner = projects.find((project) => project.source(declaration.file)) as Project;
  const info = owner.service.getRenameInfo(declaration.file, declaration.start, PREFERENCES);
  if (!info.canRename) throw new Error(`"${name}" was not renamed. ${info.localizedErrorMessage}`);
  const foreign = locations.find(
    ({ fileName }) => isInstalled(fileName) || owner.program.isSourceFileDefaultLibrary(sourceIn(projects, fileName)),
  );
  if (foreign) throw new Error(`"${name}" was not renamed: a library declares it, in ${foreign.fileName}.`);

  const changesIn = (file: string): ts.TextChange[] =>
    locations
      .filter(({ fileName }) => fileName === file)
      .map(({ textSpan, prefixText = '', suffixText = '' }) => ({
        span: textSpan,
        newText: prefixText + newName + suffixText,
      }));
  const rewrites = [...new Set(locations.map(({ fileName }) => fileName))].map((file) => {
    const before = sourceIn(projects, file).text;
    return { file, before, after: applyChanges(before, changesIn(file)) };
  });
  const spots = inOrder(locations.map(offsetOfSpan).map(spotOf));

  const own = locations.find((location) => keyOf(offsetOfSpan(location)) === keyOf(declaration));
  const growth = changesIn(declaration.file)
    .filter(({ span }) => span.start < declaration.start)
    .reduce((sum, { span, newText }) => sum + newText.length - span.length, 0);
  const moved = { file: declaration.file, start: declaration.start + growth + (own?.prefixText?.length ?? 0) };
  mustKeepMeaning(all, projects, rewrites, { moved, count: locations.length, newName });
  return { spots, rewrites };
}

interface Renamable {
  readonly declaration: Offset;
  readonly locations: readonly ts.RenameLocation[];
}

/** Declarations that are renamed together, such as overloads or a default export and its imports, are one thing. */
function renamablesAmong(projects: readonly Project[], declarations: readonly Offset[], name: string): Renamable[] {
  const things = new Map<string, Renamable>();
  const seen = new Set<string>();
  for (const declaration of declarations) {
    if (seen.has(keyOf(declaration))) continue;
    const locations = locationsOf(projects, declaration, name);
    for (const key of locations.map(offsetOfSpan).map(keyOf)) {
      seen.add(key);
      things.delete(key);
    }
    things.set(keyOf(declaration), { declaration, locations });
  }
  return [...things.values()];
}

/**
 * The compiler would stop at a re-export and write `new as old`, or at CommonJS and write `old: new`. Following both
 * renames what importers see as well.
 */
function locationsOf(projects: readonly Project[], declaration: Offset, name: string): ts.RenameLocation[] {
  const found = new Map<string, ts.RenameLocation>();
  const starts = new Map([[keyOf(declaration), declaration]]);
  /** Where the name is also the one that importers know, it changes as a whole, and is followed from there. */
  const follow = (at: Offset): void => {
    found.set(keyOf(at), { fileName: at.file, textSpan: { start: at.start, length: name.length } });
    starts.set(keyOf(at), at);
  };
  let followed = 0;
  for (const { file, start } of starts.values()) {
    for (const { service } of projects.filter((project) => project.source(file))) {
      for (const location of service.findRenameLocations(file, start, false, false, PREFERENCES) ?? []) {
        const at = offsetOfSpan(location);
        if (`${location.prefixText}${location.suffixText}`.includes(' as ')) follow(at);
        else if (!found.has(keyOf(at))) found.set(keyOf(at), location);
      }
    }
    if (++followed < starts.size) continue;
    for (const at of commonJsUses(projects, name, found)) follow(at);
  }
  return [...found.values()];
}

function mustKeepMeaning(
  all: Projects,
  projects: readonly Project[],
  rewrites: readonly Rewrite[],
  { moved, count, newName }: { moved: Offset; count: number; newName: string },
): void {
  // A file that several projects see is checked once, in the first of them, which is the one with a config.
  const seen = projects
    .filter((project) => rewrites.some(({ file }) => project.source(file)))
    .flatMap((project) => project.ownSources().map(({ fileName }) => ({ project, file: fileName })));
  const files = distinct(seen.reverse(), ({ file }) => file).reverse();
  const problems = problemsAddedBy(all, rewrites, files);
  if (problems.length > 0)
    throw new Error(`Nothing was renamed, because the project would not compile:\n${problems.join('\n')}`);
  // Shadowing compiles, but the name then has more or fewer uses than it had.
  if (all.supposing(rewrites, () => locationsOf(projects, moved, newName).length) !== count) {
    throw new Error(
      `Nothing was renamed, because "${newName}" would clash with another "${newName}" in the same scope.`,
    );
  }
}
