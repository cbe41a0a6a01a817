import { lstat, readdir } from 'node:fs/promises';
import { dirname, join, parse, resolve, sep } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import type { Run, ToolDefinition, Workspace } from 'toolpack-runtime/plugin';

const PATH_FIELDS = ['path', 'paths', 'file', 'file_path', 'notebook_path', 'new_path', 'cwd', 'dir', 'repo'];
/** Their path need not exist, so only its folder is looked for. */
const CREATORS = /^(fs\.(write_file|create_dir)|http\.download|Write)$/;
/** They are asked about the very path that they are given, which may well be missing. */
const LITERAL = /^(fs\.exists|git\.add)$/;

/** Leads a path that does not exist to the one file that it plainly means. */
export function pathRepairFor({ name, parameters, effects = [] }: ToolDefinition): ToolDefinition['repair'] {
  const fields = PATH_FIELDS.filter((field) => Object.hasOwn(parameters.properties ?? {}, field));
  if (fields.length === 0 || LITERAL.test(name)) return undefined;
  const isStrict = effects.includes('write') || name === 'fs.stat';

  return async (args, run) => {
    const workspace = run.use('workspace');
    const repaired = { ...args };
    for (const field of fields.filter((given) => args[given] !== undefined)) {
      // With a `repo`, the other paths start from there.
      const from = resolve(workspace.root, field !== 'repo' && typeof args.repo === 'string' ? args.repo : '.');
      const find = CREATORS.test(name) || field === 'new_path' ? newPathMeant : pathMeant;
      const repair = async (path: unknown): Promise<unknown> =>
        (typeof path === 'string' && (await find(path, { from, isStrict, run, workspace }))) || path;
      const value = args[field];
      repaired[field] = await (Array.isArray(value) ? Promise.all(value.map(repair)) : repair(value));
    }
    return repaired;
  };
}

interface Lookup {
  readonly from: string;
  /** Leaves out the readings that could be another file's real name, such as `types` for `@types`, or another case. */
  readonly isStrict: boolean;
  readonly run: Run;
  readonly workspace: Workspace;
}

const unquoted = (path: string): string => path.trim().replace(/^(["'`])(.*)\1$/s, '$2');

async function newPathMeant(path: string, lookup: Lookup): Promise<string | undefined> {
  if (await isThere(path, lookup)) return path;
  const plain = unquoted(path).replace(/\\(?=[\w.])/g, '/');
  const folder = await pathMeant(dirname(plain), lookup);
  if (folder === undefined) return undefined;
  return folder === dirname(plain) ? plain : join(folder, parse(plain).base);
}

/** Characters that look alike on a screen, and that a model or a keyboard turns into the plain ones. */
function fold(name: string, { isStrict }: Lookup): string {
  const plain = name
    .normalize('NFC')
    .replace(/[\u200b\u200e\u200f\ufeff]/g, '')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2018\u2019\u02bc]/g, "'")
    .replace(/[\u201c\u201d]/g, '"');
  return isStrict ? plain : plain.replace(/\p{Pd}/gu, '-').toLowerCase();
}

async function pathMeant(path: string, lookup: Lookup): Promise<string | undefined> {
  if (await isThere(path, lookup)) return path;
  const found = new Set<string>();
  for (const spelling of spellingsOf(path, lookup)) {
    const match = await lookAlikeOf(spelling, lookup);
    if (match !== undefined) found.add(match);
  }
  return found.size === 1 ? [...found][0] : undefined;
}

/** What a path may stand for when it was copied from a chat, a shell, a browser or Windows. */
function spellingsOf(path: string, { run, isStrict }: Lookup): Set<string> {
  const bare = unquoted(path);
  const home = run.use('host').env.HOME;
  const spellings = [
    ...[path, bare, bare.replace(/\\(\W)/g, '$1'), bare.replaceAll('\\', '/')],
    bare.replace(/^file:\/\/(?:localhost)?(.*)/is, (_url, rest: string) => percentDecode(rest)),
    home ? bare.replace(/^~(?=\/)/, () => home) : bare,
    ...(isStrict ? [] : [bare.replace(/^@/, ''), percentDecode(bare)]),
  ];
  // A slip must never come to mean a whole folder above.
  return new Set(spellings.filter((spelling) => !/^[./]*$/.test(spelling)));
}

async function lookAlikeOf(path: string, lookup: Lookup): Promise<string | undefined> {
  if (await isThere(path, lookup)) return path;
  const { dir, base } = parse(path);
  const folder = dir === '' ? '' : dir === path ? undefined : await lookAlikeOf(dir, lookup);
  if (folder === undefined) return undefined;
  const names = await readdir(resolve(lookup.from, folder)).catch(() => []);
  const [match, ...rivals] = names.filter((name) => fold(name, lookup) === fold(base, lookup));
  return match === undefined || rivals.length > 0 ? undefined : join(folder, match).replaceAll(sep, '/');
}

/** False for whatever lies outside the workspace, so that nothing is learnt about it. */
function isThere(path: string, { from, workspace }: Lookup): Promise<boolean> {
  return workspace
    .resolve(resolve(from, path), { followLast: false })
    .catch(() => workspace.resolve(resolve(from, path)))
    .then(lstat)
    .then(Boolean, () => false);
}
