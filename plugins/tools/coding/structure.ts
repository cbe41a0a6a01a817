import { didYouMean, object, type ToolDefinition, text } from 'toolpack-runtime/plugin';
import { tool } from '../shared/pack.js';
import { listing } from '../shared/results.js';
import type { Ask } from './analyzer.js';
import { type Declared, SYMBOL_KINDS } from './facts.js';
import { isTyped, languageOf } from './languages.js';
import { filesMentioning, sourceFile } from './source-files.js';
import { spotLines, spotOf } from './spots.js';

const LANGUAGES = 'For TypeScript, JavaScript, Python, Go, Rust, Java, C and C++.';
const file = text('The source file');
const kind = text(`Only this kind: ${SYMBOL_KINDS.join(', ')}`);

function ofKind(given: string | undefined): (symbol: Declared) => boolean {
  if (!given) return () => true;
  const wanted = given.toLowerCase().replace(/^(let|var)$/, 'variable');
  if (!SYMBOL_KINDS.some((known) => known === wanted))
    throw new Error(`"${given}" is not a kind.${didYouMean(given, SYMBOL_KINDS, { orList: true })}`);
  const narrower = { variable: 'const', function: 'method' }[wanted];
  return (symbol) => symbol.kind === wanted || symbol.kind === narrower;
}

/** The tools that read declarations from syntax alone, and the one that checks a file. */
export function structureTools(ask: Ask): ToolDefinition[] {
  const statements = (what: 'imports' | 'exports', description: string): ToolDefinition =>
    tool({
      name: `coding.get_${what}`,
      description: `${description} ${LANGUAGES}`,
      effects: ['read'],
      parameters: object({ file }),
      async execute({ file }, context) {
        const found = await ask(context, what, await sourceFile(context, file));
        const lines = found.map(({ line, text }) => `${line}: ${text}`);
        return listing(context, lines, 'Read the file for the rest.') || `No ${what}.`;
      },
    });

  return [
    tool({
      name: 'coding.find_symbol',
      description: `Find where a function, class or other symbol is declared, as file:line:column. ${LANGUAGES}`,
      effects: ['read'],
      parameters: object(
        { symbol: text('The exact name', { minLength: 1 }), path: text('A folder or a file') },
        { kind },
      ),
      async execute({ symbol, path, kind }, context) {
        const isWanted = ofKind(kind);
        const found = await ask(context, 'symbols', await filesMentioning(context, symbol, path), symbol);
        const lines = await spotLines(context, found.filter(isWanted).map(spotOf));
        return (
          listing(context, lines, 'Narrow the path.') ||
          `No declaration of "${symbol}" in ${path}. Local variables are not searched.`
        );
      },
    }),

    tool({
      name: 'coding.get_symbols',
      description: `List what a file declares, as line:column kind name. ${LANGUAGES}`,
      effects: ['read'],
      parameters: object({ file }, { kind }),
      async execute({ file, kind }, context) {
        const isWanted = ofKind(kind);
        const symbols = await ask(context, 'symbols', [await sourceFile(context, file)]);
        const lines = symbols
          .filter(isWanted)
          .map((symbol) => `${symbol.line}:${symbol.column} ${spotOf(symbol).text}`);
        return listing(context, lines, 'Pass a kind.') || 'No symbols.';
      },
    }),

    tool({
      name: 'coding.get_outline',
      description: `Show a file's declarations as a tree, each with its range of lines. ${LANGUAGES}`,
      effects: ['read'],
      parameters: object({ file }),
      async execute({ file }, context) {
        const symbols = await ask(context, 'symbols', [await sourceFile(context, file)]);
        // A method that is declared apart from its type, as in Go, is not indented but named in full.
        const open: Declared[] = [];
        const lines = symbols.map((symbol) => {
          const { kind, name, within, line, endLine } = symbol;
          while (open.length > within.length || (open.at(-1)?.endLine ?? line) < line) open.pop();
          const label = [...within.slice(open.length), name].join('.');
          return `${'  '.repeat(open.push(symbol) - 1)}${kind} ${label} (${line}-${endLine})`;
        });
        return listing(context, lines, 'Use coding_get_symbols with a kind.') || 'No symbols.';
      },
    }),

    statements('imports', "List a file's imports, with their lines."),
    statements('exports', 'List what a file exports or declares public, with lines. Re-exports are not followed.'),

    tool({
      name: 'coding.get_diagnostics',
      description:
        'Check a file: syntax and type errors for TypeScript and JavaScript, and only syntax errors for Python, Go, Rust, Java, C and C++.',
      effects: ['read'],
      parameters: object({ file }),
      async execute({ file }, context) {
        const real = await sourceFile(context, file);
        const lines = await spotLines(context, await ask(context, 'problems', real));
        const found = listing(context, lines, 'Fix these first.') || 'No errors.';
        const macros =
          lines.length > 0 && /^(c|cpp)$/.test(languageOf(real) ?? '') ? ' Valid macros can show as errors.' : '';
        if (!isTyped(real)) return `${found}\n[Only the syntax was checked, without a compiler.${macros}]`;
        return /\.[cm]?jsx?$/i.test(real)
          ? `${found}\n[JavaScript is type-checked only with checkJs or // @ts-check.]`
          : found;
      },
    }),
  ];
}
