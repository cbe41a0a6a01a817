import { relative, sep } from 'node:path';
import { fault, type PathUse } from 'toolpack-runtime/plugin';
import { contains } from '../shared/paths.js';
import type { Layout } from './rules.js';

/** Holds the file tools, which run in this process, to what a command may do. */
export function assertAllowed({ path, real, forWriting, workspace }: PathUse, { view, guarded }: Layout): void {
  if (view.accessTo(real) === 'none') throw fault('PATH_PROTECTED', `${path} is private, so the sandbox hides it.`);
  if (!forWriting) return;
  // A config file is found in any letter case, and on macOS so is every other.
  const target = real.toLowerCase();
  const overlaps = (other: string): boolean => contains(other, target) || contains(target, other);
  const isProtected =
    relative(workspace.root, real).toLowerCase().split(sep).includes('.git') ||
    guarded.some((other) => overlaps(other.toLowerCase())) ||
    [...view.rules].some(([other, access]) => access === 'none' && contains(real, other));
  if (!isProtected) return;
  const reason = "it is or holds git's own files, the runtime's config or packages, a plugin or a private file";
  throw fault('PATH_PROTECTED', `The sandbox protects ${path}: ${reason}. Only the user can change it.`);
}
