import { basename, join } from 'node:path';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { existing, existingFile, locate } from '../shared/places.js';
import { ripgrep } from '../shared/ripgrep.js';
import { EXTENSIONS, isTyped, languageOf } from './languages.js';

const LARGEST_SOURCE_MB = 8;

/** The real path of a file that the tools can analyse. */
export async function sourceFile({ workspace }: ToolContext, path: string): Promise<string> {
  const place = await locate(workspace, path);
  const { size } = await existingFile(place);
  if (!languageOf(place.real)) {
    throw new Error(
      `The language of ${path} is not supported. These are: TypeScript, JavaScript, Python, Go, Rust, Java, C and C++.`,
    );
  }
  if (size > LARGEST_SOURCE_MB * 2 ** 20)
    throw new Error(`${path} is larger than ${LARGEST_SOURCE_MB} MB, the most that is analysed.`);
  return place.real;
}

/** For what takes a compiler, and cannot be told from syntax. */
export async function typedFile(context: ToolContext, path: string): Promise<string> {
  const file = await sourceFile(context, path);
  if (!isTyped(file)) throw new Error(`This tool supports only TypeScript and JavaScript, not ${basename(path)}.`);
  return file;
}

/** The source files under `path` that hold `name`. A file that is named directly is taken as it is. */
export async function filesMentioning(context: ToolContext, name: string, path: string): Promise<string[]> {
  const place = await locate(context.workspace, path);
  if (!(await existing(place)).isDirectory()) return [await sourceFile(context, path)];
  const args = [
    ...[
      '--files-with-matches',
      '--fixed-strings',
      '--word-regexp',
      '--glob=!node_modules',
      `--max-filesize=${LARGEST_SOURCE_MB}M`,
    ],
    ...[`--type-add=source:*.{${Object.values(EXTENSIONS).flat()}}`, '--type=source', `--regexp=${name}`],
  ];
  const files: string[] = [];
  for await (const found of ripgrep(context, args, { cwd: place.real, separator: '\0' })) {
    for (const file of found) files.push(join(place.real, file));
  }
  return files.sort();
}
