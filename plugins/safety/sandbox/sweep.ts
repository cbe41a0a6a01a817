import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, realpathSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fault, type Kernel } from 'toolpack-runtime/plugin';
import { CONFIG_NAME } from './protected.js';
import type { Layout } from './rules.js';

/**
 * A mount protects neither a file that is missing nor a symlink to one. This notes what the guarded paths are now, and
 * returns the way to move aside whatever has taken their place since. It is synchronous so as to be done before anyone
 * hears that the command has ended.
 */
export function prepareSweep({ view, guarded }: Layout): () => string[] {
  const isInReach = (path: string): boolean => {
    const folder = existsSync(dirname(path)) && attempt(() => realpathSync.native(dirname(path)));
    return folder ? view.accessTo(folder) === 'write' : isInReach(dirname(path));
  };
  const paths = guarded.filter(isInReach);
  // A config file is found in any letter case.
  const folders = new Set(paths.filter((path) => CONFIG_NAME.test(basename(path))).map(dirname));
  const survey = (): Map<string, string | undefined> =>
    new Map([...paths, ...[...folders].flatMap(configsIn)].map((path) => [path, targetOf(path)]));

  const before = survey();
  return () =>
    [...survey()]
      .filter(([path, target]) => target !== undefined && target !== before.get(path) && isInReach(path))
      .flatMap(([path]) => attempt(() => moveAside(path)) ?? []);
}

/** A `configRead` tap. `watch` would otherwise load what a process has written before it has ended and been swept up after. */
export function refuseNewConfigs(kernel: Kernel): (file: string) => void {
  const present = [...kernel.sources().config].filter(([, text]) => text !== undefined);
  const known = new Map(present.map(([file]) => [file, targetOf(file)]));
  return (file) => {
    if (known.get(file) === targetOf(file)) return;
    throw fault('PATH_PROTECTED', `${file} has appeared while the sandbox was on. If it is yours, restart to use it.`);
  };
}

function moveAside(path: string): string {
  const place = `${path}.blocked-${randomUUID().slice(0, 8)}`;
  renameSync(path, place);
  return place;
}

function configsIn(folder: string): string[] {
  const names = attempt(() => readdirSync(folder)) ?? [];
  return names.filter((name) => CONFIG_NAME.test(name)).map((name) => join(folder, name));
}

/** Nothing for a missing path, and an empty text for a symlink that leads nowhere. */
function targetOf(path: string): string | undefined {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false })) && (attempt(() => realpathSync.native(path)) ?? '');
}

function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
