import { closeSync, existsSync, lstatSync, openSync, readlinkSync } from 'node:fs';
import type { Access, FileView } from './file-view.js';
import { contains, foldersAbove } from './paths.js';

const O_PATH = 0o10000000;

/** bubblewrap's arguments for a view, with `temporary` as its /tmp. `pass` gives an open file its number in bubblewrap. */
export function mountsOf(view: FileView, temporary: string, pass: (descriptor: number) => string): string[] {
  const rules = withMountsAbove(view);
  const [mounts, locks]: [string[], string[]] = [[], []];
  const mount = (path: string, access: Access): void => {
    if (access !== 'none') mounts.push(access === 'read' ? '--ro-bind-fd' : '--bind-fd', pass(openExactly(path)), path);
    else if (path === '/') locks.push('--remount-ro', path);
    else if (path === '/tmp') mounts.push('--bind', temporary, path);
    else if (!lstatSync(path).isDirectory()) mounts.push('--ro-bind', '/dev/null', path);
    else {
      // "Permission denied" tells more than an empty folder does.
      const leadsOn = [...rules.keys(), ...view.links.keys()].some((other) => other !== path && contains(path, other));
      mounts.push('--perms', leadsOn ? '755' : '000', '--tmpfs', path);
      locks.push('--remount-ro', path);
    }
  };
  for (const path of [...rules.keys()].sort()) mount(path, rules.get(path) as Access);

  const links = [...view.links].filter(([link]) => {
    const isReached = foldersAbove(link).some((folder) => view.links.has(folder));
    return !isReached && view.accessTo(link) === 'none';
  });
  const symlinks = links.flatMap(([link, real]) => ['--symlink', real, link]);
  return [...mounts, ...symlinks, '--dev', '/dev', '--proc', '/proc', ...locks];
}

/** A mount cannot be renamed, but a folder above it could be, and another put in its place. So those are mounts too. */
function withMountsAbove(view: FileView): Map<string, Access> {
  const rules = new Map<string, Access>([['/', 'none'], ['/tmp', 'none'], ...view.rules]);
  for (const folder of new Set([...view.rules.keys(), ...view.links.keys()].flatMap(foldersAbove))) {
    const access = view.accessTo(folder);
    if (access === 'write' || (access === 'none' && foldersAbove(folder)[0] === '/tmp')) rules.set(folder, access);
  }
  return new Map([...rules].filter(([path]) => existsSync(path)));
}

/** Given a name, bubblewrap would follow a symlink that a running command had just put there, and mount its target. */
function openExactly(path: string): number {
  const descriptor = openSync(path, O_PATH);
  if (readlinkSync(`/proc/self/fd/${descriptor}`) === path) return descriptor;
  closeSync(descriptor);
  throw new Error(`${path} was replaced while the sandbox was being set up.`);
}
