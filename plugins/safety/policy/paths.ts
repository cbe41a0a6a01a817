import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { type GuardedCall, isRecord, type ToolDefinition } from 'toolpack-runtime/plugin';
import { contains, realPlace } from '../shared/paths.js';
import { listed, type Part, type Rule } from './rules.js';

const FIELDS = ['path', 'paths', 'file', 'file_path', 'notebook_path', 'new_path'];
const FILE_TOOLS = ['filesystem', 'diff', 'coding', 'notebook'];
/** A change to these could have code run, or the policy loosened, with nobody asked. */
const SENSITIVE = /(^|\/)(\.|toolpack\.config\.)/i;

// An argument called `file` need not be a path that the system takes.
const real = (path: string): Promise<string> => realPlace(path).catch(() => path);

/** Every path that a call names. A symlink counts twice: where it lies, and where it leads. */
export async function pathsIn({ tool, arguments: args }: GuardedCall, workspaceRoot: string): Promise<Part[]> {
  const root = await real(workspaceRoot);
  const from = resolve(root, typeof args.repo === 'string' ? args.repo : '.');
  const holders = [args, args.files, args.edits].flat().filter(isRecord);
  const named = holders.flatMap((holder) => FIELDS.flatMap((field) => holder[field]));
  const places = new Set<string>();
  for (const path of named.filter((path) => typeof path === 'string').map((path) => resolve(from, path)))
    places.add(join(await real(dirname(path)), basename(path))).add(await real(path));
  return [...places].map((place) => partFor(place, root, tool));
}

function partFor(place: string, root: string, { category = '', effects }: ToolDefinition): Part {
  const inside = contains(root, place) ? relative(root, place).replaceAll(sep, '/') : '';
  const isFileTool = FILE_TOOLS.includes(category) && effects?.every((effect) => /^(read|write)$/.test(effect));
  const isEdit = isFileTool && inside !== '' && !SENSITIVE.test(inside);
  const fits = (rule: Rule): boolean => {
    const isLimit = rule.action !== 'allow';
    // Another tool may do far more than touch the path, or mean a path on some server.
    if (!isLimit && !isFileTool && rule.tool === undefined) return false;
    return listed(rule.path).some((pattern) => {
      const glob = pattern.replace(/\/$/, '/**').replace(/[()]/g, '\\$&');
      const path = isAbsolute(pattern) ? place.replaceAll(sep, '/') : inside;
      return picomatch.isMatch(path, glob, { dot: isLimit, nocase: isLimit });
    });
  };
  return { fits, isEdit, like: isEdit ? { path: '**' } : isFileTool ? undefined : {} };
}
