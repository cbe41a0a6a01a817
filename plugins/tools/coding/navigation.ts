import { flag, integer, number, object, type ToolDefinition, text } from 'toolpack-runtime/plugin';
import { tool } from '../shared/pack.js';
import { contains } from '../shared/places.js';
import { counted, listing } from '../shared/results.js';
import type { Ask } from './analyzer.js';
import type { Spot } from './facts.js';
import { isTyped, languageOf } from './languages.js';
import { filesMentioning, sourceFile, typedFile } from './source-files.js';
import { mentionsOf, spotLines, spotOf } from './spots.js';

const file = text('The source file');
const BY_NAME = '[Matched by name only, without a compiler: these may be different things of that name.]';

export function navigationTools(ask: Ask): ToolDefinition[] {
  return [
    tool({
      name: 'coding.find_references',
      description:
        'Find the uses of a symbol, as file:line:column. Exact for TypeScript and JavaScript, and by name for Python, Go, Rust, Java, C and C++.',
      effects: ['read'],
      parameters: object(
        { symbol: text('The exact name', { minLength: 1 }), path: text('The folder or file to look in') },
        { includeDeclaration: flag('Also list where it is declared', { default: false }) },
      ),
      async execute({ symbol, path, includeDeclaration }, context) {
        const files = await filesMentioning(context, symbol, path);
        const within = await context.workspace.resolve(path);
        const sections: string[][] = [];
        const typed = files.some(isTyped) && (await mentionsOf(context, symbol, files));
        for (const { declaration, references } of typed
          ? await ask(context, 'references', typed, includeDeclaration)
          : []) {
          const inside = new Set(
            [...new Set(references.map(({ file }) => file))].filter((file) => contains(within, file)),
          );
          const here = references.filter(({ file }) => inside.has(file));
          const [declared, ...lines] = await spotLines(context, [{ ...declaration, text: '' }, ...here]);
          const elsewhere =
            here.length < references.length ? `, and ${references.length - here.length} outside ${path}` : '';
          sections.push(
            [`"${symbol}" of ${declared?.trim()} has ${counted(here.length, 'reference')}${elsewhere}`],
            lines,
          );
        }
        const others = files.filter((each) => !isTyped(each));
        const spelt = await ask(context, 'occurrences', others, symbol, includeDeclaration);
        if (spelt.length > 0) sections.push([BY_NAME], await spotLines(context, spelt));
        return listing(context, sections.flat(), 'Narrow the path.') || `No references to "${symbol}" in ${path}.`;
      },
    }),

    tool({
      name: 'coding.go_to_definition',
      description:
        'Find where the name at a position is defined. Exact for TypeScript and JavaScript, and by name for Python, Go, Rust, Java, C and C++.',
      effects: ['read'],
      parameters: object(
        { file, line: integer('From 1', { minimum: 1 }), column: integer('From 0', { minimum: 0 }) },
        { searchPath: text('The folder in which to match by name. Default: the workspace') },
      ),
      async execute({ file, line, column, searchPath = '.' }, context) {
        const at = { file: await sourceFile(context, file), line, column };
        const exact = isTyped(at.file) ? await ask(context, 'definitions', at) : [];
        if (exact.length > 0) return listing(context, await spotLines(context, exact), '');
        const name = await ask(context, 'nameAt', at);
        if (!name)
          throw new Error(`There is no name at line ${line}, column ${column}. Lines count from 1, columns from 0.`);
        if (isTyped(at.file)) return `The compiler knows no definition of "${name}".`;

        const family = (path: string): string | undefined => languageOf(path)?.replace('cpp', 'c');
        const files = new Set([at.file, ...(await filesMentioning(context, name, searchPath))]);
        const alike = [...files].filter((each) => family(each) === family(at.file));
        const found = (await ask(context, 'symbols', alike, name)).filter(({ kind }) => kind !== 'impl');
        if (found.length === 0)
          return `No declaration of "${name}" in ${searchPath}. Local variables are not searched.`;
        return listing(context, [BY_NAME, ...(await spotLines(context, found.map(spotOf)))], 'Narrow searchPath.');
      },
    }),

    tool({
      name: 'coding.get_call_hierarchy',
      description:
        'List the callers and the callees of the function whose name is at a position. Only for TypeScript and JavaScript.',
      effects: ['read'],
      parameters: object({
        file,
        line: number('From 1', { minimum: 1, multipleOf: 1 }),
        column: number('From 0', { minimum: 0, multipleOf: 1 }),
      }),
      async execute({ file, line, column }, context) {
        const at = { file: await typedFile(context, file), line, column };
        const { subject } = await ask(context, 'calls', at, []);
        // Only now is the function's own name known, and with it the other projects that may call it.
        const name = (await ask(context, 'nameAt', subject)) ?? (await ask(context, 'nameAt', at));
        const files = name ? (await mentionsOf(context, name, [])).files : [];
        const { incoming, outgoing } = await ask(context, 'calls', at, files);
        const section = async (title: string, spots: readonly Spot[]): Promise<string[]> => [
          `${title}:${spots.length === 0 ? ' none' : ''}`,
          ...(await spotLines(context, spots)).map((each) => `  ${each}`),
        ];
        const lines = [
          ...(await spotLines(context, [subject])),
          ...(await section('Calls', outgoing)),
          ...(await section('Called by', incoming)),
        ];
        return listing(context, lines, 'Use coding_find_references with a narrower path.');
      },
    }),
  ];
}
