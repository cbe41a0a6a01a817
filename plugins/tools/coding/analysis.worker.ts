import { once } from 'toolpack-runtime/plugin';
import type { Mentions, Position, Syntax } from './facts.js';
import { isTyped } from './languages.js';
import type { Selection } from './typescript/extract.js';
import type { Renaming } from './typescript/rename.js';

// A question about Python does not load the TypeScript compiler, nor the reverse.
const compiler = () => import('./typescript/index.js');
const projects = once(async () => new (await compiler()).Projects());
const parser = once(async () => (await import('./syntactic/parser.js')).createParser());

/** The folder that the present question is confined to. They come one at a time. */
let folder: string | undefined;
const fresh = async () => (await projects()).refreshed(folder);
const syntaxOf = async (file: string): Promise<Syntax> =>
  isTyped(file) ? (await compiler()).syntaxOf(file) : (await parser())(file);

async function across<Item>(files: readonly string[], look: (file: string) => Promise<Item[]>): Promise<Item[]> {
  const found: Item[][] = [];
  for (const file of files) found.push(await look(file));
  return found.flat();
}

const operations = {
  symbols: (files: readonly string[], name?: string) =>
    across(files, async (file) => (await syntaxOf(file)).symbols().filter((symbol) => !name || symbol.name === name)),
  imports: async (file: string) => (await syntaxOf(file)).imports(),
  exports: async (file: string) => (await syntaxOf(file)).exports(),
  problems: async (file: string) =>
    isTyped(file) ? (await compiler()).problemsIn(await fresh(), file) : (await parser())(file).errors(),
  nameAt: async (at: Position) =>
    isTyped(at.file) ? (await compiler()).nameAt(at) : (await parser())(at.file).nameAt(at),
  occurrences: (files: readonly string[], name: string, withDeclarations: boolean) =>
    across(files, async (file) => (await parser())(file).occurrences(name, withDeclarations)),
  definitions: async (at: Position) => (await compiler()).definitionsOf(await fresh(), at),
  references: async (mentions: Mentions, withDeclarations: boolean) =>
    (await compiler()).referencesTo(await fresh(), mentions, withDeclarations),
  calls: async (at: Position, files: readonly string[]) => (await compiler()).callsOf(await fresh(), at, files),
  rename: async (renaming: Renaming) => (await compiler()).rename(await fresh(), renaming),
  extract: async (selection: Selection) => (await compiler()).extractFunction(await fresh(), selection),
};

export type Operations = typeof operations;

export function answer({
  name,
  args,
  within,
}: {
  name: keyof Operations;
  args: never[];
  within?: string;
}): Promise<unknown> {
  folder = within;
  return (operations[name] as (...args: never[]) => Promise<unknown>)(...args);
}
