import type { ToolContext, ToolDefinition } from 'toolpack-runtime/plugin';
import { flag, type Infer, integer, list, number, object, text, type Workspace } from 'toolpack-runtime/plugin';
import { type Change, changeBatch, changeFiles, textChange } from '../shared/changes.js';
import { edit } from '../shared/edit.js';
import { tool } from '../shared/pack.js';
import { locateToWrite, shownFrom } from '../shared/places.js';
import { previewOf } from '../shared/preview.js';
import { counted, listing, output } from '../shared/results.js';
import type { Ask } from './analyzer.js';
import type { Rewrite } from './facts.js';
import { isTyped } from './languages.js';
import { filesMentioning, typedFile } from './source-files.js';
import { mentionsOf, spotLines } from './spots.js';

const line = number('From 1', { minimum: 1, multipleOf: 1 });
const column = (description: string) => number(description, { minimum: 0, multipleOf: 1 });

/** A rename type-checks whole projects, which can take far longer than the usual limit. */
const RENAME_TIMEOUT_MS = 600_000;

/** One file after another, since thousands at once would hold up every other run. */
async function changesFor({ workspace }: ToolContext, rewrites: readonly Rewrite[]): Promise<Change[]> {
  const changes: Change[] = [];
  for (const { file, before, after } of rewrites) {
    const rewrite = (present: string): string => {
      if (present !== before) throw new Error(`${file} changed meanwhile, so nothing was written. Try again.`);
      return after;
    };
    changes.push(textChange(await locateToWrite(workspace, file), rewrite));
  }
  return changes;
}

/** The compiler cannot see a use in untyped code or through a built package, so the model is told where to look. */
async function leftAlone(
  { workspace }: ToolContext,
  files: readonly string[],
  changes: readonly Change[],
): Promise<string[]> {
  const root = await workspace.resolve('.');
  const changed = new Set(changes.map(({ place }) => place.real));
  const left = files.filter((file) => !changed.has(file)).map((file) => shownFrom(root, file));
  const more = left.length > 10 ? ` and ${left.length - 10} more` : '';
  return left.length > 0
    ? [`Other files still hold the name, but not as a known reference: ${left.slice(0, 10).join(', ')}${more}`]
    : [];
}

export function refactoringTools(ask: Ask): ToolDefinition[] {
  return [
    tool({
      name: 'coding.refactor_rename',
      description:
        'Rename a symbol and its real references across the workspace, but not in comments or strings. Changes nothing if the result would not compile. Only for TypeScript and JavaScript.',
      effects: ['write'],
      timeoutMs: RENAME_TIMEOUT_MS,
      parameters: object(
        {
          symbol: text('The present name', { minLength: 1 }),
          newName: text('The new name', { minLength: 1 }),
          path: text('The folder or file that declares it'),
        },
        {
          dryRun: flag('Only list what would change', { default: false }),
          line: integer('Picks among several of that name. From 1', { minimum: 1 }),
          column: integer('Picks among several on that line. From 0', { minimum: 0 }),
        },
      ),
      async execute({ symbol, newName, path, dryRun, line, column }, context) {
        if (symbol === newName) throw new Error('The new name is the same as the old.');
        const files = await filesMentioning(context, symbol, path);
        if (files[0] && !files.some(isTyped)) await typedFile(context, files[0]);
        const mentions = await mentionsOf(context, symbol, files);
        const result = await ask(context, 'rename', { ...mentions, newName, line, column });
        if ('candidates' in result) {
          if (result.candidates.length === 0)
            throw new Error(`There is no symbol "${symbol}" in ${path}${line ? ` at line ${line}` : ''}.`);
          const heading = `Nothing was renamed: several things are called "${symbol}". Pass the file of one as path, and its line:`;
          throw new Error(
            listing(context, [heading, ...(await spotLines(context, result.candidates))], 'Narrow the path.'),
          );
        }
        const changes = await changesFor(context, result.rewrites);
        if (!dryRun) await changeFiles(changes, context.signal);
        const extent = `${counted(result.spots.length, 'place')} in ${counted(changes.length, 'file')}`;
        const spots = dryRun ? result.spots : result.spots.map((spot) => ({ ...spot, text: '' }));
        const lines = (await spotLines(context, spots)).map((each) => each.trimEnd());
        const heading = `${dryRun ? 'Would rename' : 'Renamed'} ${symbol} to ${newName} at ${extent}.`;
        return listing(
          context,
          [heading, ...(await leftAlone(context, mentions.files, changes)), ...lines],
          'The rest change too.',
        );
      },
    }),

    tool({
      name: 'coding.extract_function',
      description:
        'Move whole statements or an expression into a new function, and call it in their place. Changes nothing if the result would not compile. Only for TypeScript and JavaScript.',
      effects: ['write'],
      parameters: object({
        file: text('The source file'),
        startLine: line,
        startColumn: column('From 0'),
        endLine: line,
        endColumn: column('The column after the selection. One past the end of the line stands for that end'),
        newFunctionName: text('A name that the file does not use yet', { minLength: 1 }),
      }),
      async execute({ file, startLine, startColumn, endLine, endColumn, newFunctionName: name }, context) {
        const rewrite = await ask(context, 'extract', {
          file: await typedFile(context, file),
          start: { line: startLine, column: startColumn },
          end: { line: endLine, column: endColumn },
          name,
        });
        await changeFiles(await changesFor(context, [rewrite]), context.signal);
        const uses = rewrite.after
          .split(/\r?\n/)
          .flatMap((each, index) => (each.includes(name) ? `${index + 1}: ${each.trim()}` : []));
        return listing(context, [`Extracted ${name} in ${file}:`, ...uses], 'Read the file.');
      },
    }),
  ];
}

const change = object(
  { oldText: text('The exact text'), newText: text('What takes its place') },
  { replaceAll: flag('Replace every occurrence. Otherwise there must be exactly one') },
);

const fileEdit = object({ file: text('The file'), changes: list('', change, { minItems: 1 }) });

async function changeFor({ file, changes }: Infer<typeof fileEdit>, workspace: Workspace): Promise<Change> {
  const replacements = changes.map(({ oldText, newText, replaceAll }) => ({
    search: oldText,
    replace: newText,
    all: replaceAll,
  }));
  return edit(await locateToWrite(workspace, file), replacements);
}

export const multiFileEdit = tool({
  name: 'coding.multi_file_edit',
  description: 'Replace exact text in several files of any kind. Each change sees the result of those before it.',
  effects: ['write'],
  parameters: object(
    {
      edits: list('', fileEdit, { minItems: 1, maxItems: 1000 }),
    },
    { atomic: flag('Change all of the files or none', { default: true }) },
  ),
  preview: async ({ edits }, { workspace }) =>
    previewOf(await Promise.all(edits.map((each) => changeFor(each, workspace)))),
  async execute({ edits, atomic }, { workspace, signal }) {
    const parts = edits.map((each) => () => changeFor(each, workspace));
    const failures = await changeBatch(parts, atomic, signal);
    const content = [`Edited ${edits.length - failures.length} of ${counted(edits.length, 'file')}`, ...failures].join(
      '\n',
    );
    return output(content, content, { isError: failures.length > 0 });
  },
});
