import type { ToolContext } from 'toolpack-runtime/plugin';
import { shownFrom } from '../shared/places.js';
import type { Declared, Mentions, Spot } from './facts.js';
import { isTyped } from './languages.js';
import { filesMentioning } from './source-files.js';

/** As `file:line:column text`. The compiler follows imports out of the workspace, but what it reads there is not quoted. */
export async function spotLines({ workspace }: ToolContext, spots: readonly Spot[]): Promise<string[]> {
  const root = await workspace.resolve('.');
  const [names, outside] = [new Map<string, string>(), new Set<string>()];
  for (const file of new Set(spots.map((spot) => spot.file))) {
    names.set(file, shownFrom(root, file));
    await workspace.resolve(file).catch(() => outside.add(file));
  }
  return spots.map(
    ({ file, line, column, text }) =>
      `${names.get(file)}:${line}:${column} ${outside.has(file) ? '(outside the workspace)' : text}`,
  );
}

export function spotOf(symbol: Declared): Spot {
  return { ...symbol, text: `${symbol.kind} ${[...symbol.within, symbol.name].join('.')}` };
}

/** `scope` says where to look for the declaration. Its uses are sought in the whole workspace. */
export async function mentionsOf(context: ToolContext, name: string, scope: readonly string[]): Promise<Mentions> {
  const everywhere = await filesMentioning(context, name, '.');
  return { name, scope: scope.filter(isTyped), files: [...new Set([...scope, ...everywhere])].filter(isTyped) };
}
