// A config may hold keys that nothing knows to redact yet. So an error gives a place and quotes no text, and the
// parser's own error, which does, is not kept as its cause.
import type { ParseError } from 'jsonc-parser';

/** Also as editors take it in settings files, with comments and trailing commas. */
export async function parseJson(file: string, text: string): Promise<unknown> {
  // Not `cosmiconfig()`, which runs any .config/config.js of the process's folder before anyone can refuse it.
  const { defaultLoaders } = await import('cosmiconfig');
  try {
    return defaultLoaders['.json'](file, text);
  } catch {
    const { parse, printParseErrorCode } = await import('jsonc-parser');
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return value;
    const lines = text.slice(0, first.offset).split('\n');
    throw syntaxError('JSON', file, printParseErrorCode(first.error), lines.length - 1, lines.at(-1)?.length);
  }
}

export async function parseYaml(file: string, text: string): Promise<unknown> {
  const { defaultLoaders } = await import('cosmiconfig');
  try {
    return defaultLoaders['.yaml'](file, text);
  } catch (error) {
    const { reason, mark } = error as { reason?: string; mark?: { line: number; column: number } };
    if (!reason) throw error;
    // Some reasons go on to quote an alias or a tag, which is what a key that begins with * or ! is taken for.
    throw syntaxError('YAML', file, reason.replace(/( "| !<|: ).*/s, ''), mark?.line, mark?.column);
  }
}

/** `line` and `column` count from 0. */
function syntaxError(format: string, file: string, reason: string, line?: number, column = 0): Error {
  if (line === undefined) return new Error(`${format} error in ${file}: ${reason}.`);
  return new Error(`${format} error in line ${line + 1}: ${reason}.\n    at ${file}:${line + 1}:${column + 1}`);
}
