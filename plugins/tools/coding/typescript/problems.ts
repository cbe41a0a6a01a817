import { basename } from 'node:path';
import ts from 'typescript';
import type { Rewrite, Spot } from '../facts.js';
import { positionAt } from './positions.js';
import type { Project } from './project.js';
import type { Projects } from './projects.js';

type Problem = Spot & { readonly code: number };

function problemsOf({ service }: Project, file: string): Problem[] {
  return [...service.getSyntacticDiagnostics(file), ...service.getSemanticDiagnostics(file)].map(
    ({ file: source, start = 0, code, category, messageText }) => ({
      ...(source ? positionAt(source, start) : { file, line: 1, column: 0 }),
      code,
      text: `${ts.DiagnosticCategory[category].toLowerCase()} TS${code}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    }),
  );
}

export function problemsIn(projects: Projects, file: string): Spot[] {
  return problemsOf(projects.of(file), file);
}

/** The problems that `rewrites` would add to these files. Those that a file already has do not count. */
export function problemsAddedBy(
  projects: Projects,
  rewrites: readonly Rewrite[],
  files: readonly { project: Project; file: string }[],
): string[] {
  const after = projects.supposing(rewrites, () => files.map(({ project, file }) => problemsOf(project, file)));
  const added = files.flatMap(({ project, file }, index) => {
    const now = after[index] ?? [];
    // By code alone, since a change moves problems and renames what their messages quote.
    const before = now.length > 0 ? problemsOf(project, file).map(({ code }) => code) : [];
    return now.filter(({ code }) => !before.includes(code) || before.splice(before.indexOf(code), 1).length === 0);
  });
  return [...new Set(added.map(({ file, line, text }) => `${basename(file)}:${line}: ${text}`))].slice(0, 10);
}

export function mustBeIdentifier(name: string): void {
  const scanner = ts.createScanner(ts.ScriptTarget.Latest, false, ts.LanguageVariant.Standard, name);
  const kind = scanner.scan();
  // A keyword may name a member. Where it may not, compiling the result says so.
  const isName = kind === ts.SyntaxKind.PrivateIdentifier || scanner.isIdentifier() || scanner.isReservedWord();
  if (!isName || scanner.getTokenEnd() !== name.length) throw new Error(`"${name}" is not a valid identifier.`);
}
