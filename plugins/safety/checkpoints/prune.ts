import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from './files.js';
import { type Journal, type Listing, partsOf } from './format.js';
import { type Place, readRecord } from './store.js';

const DAY_MS = 86_400_000;
/** Nothing else is touched, in case the `path` setting names a folder with other things in it. */
const WORKSPACE_FOLDER = /^[\da-f]{32}$/;

const isOlder = (file: string, days: number): boolean => statSync(file).mtimeMs < Date.now() - days * DAY_MS;

/** Once a day, removes the records that have not been used for `keepDays`, and the copies that no record names. */
export function prune({ path, keepDays }: Place): void {
  const mark = join(path, 'pruned');
  if (existsSync(mark) && !isOlder(mark, 1)) return;
  writeFileSync(mark, '', { mode: 0o600 });
  for (const name of readdirSync(path)) {
    const folder = join(path, name);
    // A record that cannot be read may name any copy, so its workspace is left as it is.
    if (WORKSPACE_FOLDER.test(name) && existsSync(join(folder, 'copies')))
      attempt(() => pruneWorkspace(folder, keepDays));
  }
}

function pruneWorkspace(folder: string, keepDays: number): void {
  const needed = new Set<string>();
  for (const name of readdirSync(folder).filter((name) => name !== 'copies')) {
    const file = join(folder, name);
    if (isOlder(file, keepDays)) rmSync(file);
    else if (name.endsWith('.json')) {
      const { entries = [], done = [], undone = [] } = readRecord<Partial<Listing & Journal>>(file) ?? {};
      const changed = [...done, ...undone].flatMap(({ changes }) =>
        changes.flatMap(({ before, after }) => [before, after]),
      );
      for (const state of [...entries.map((entry) => entry[1]), ...changed]) if (state) needed.add(partsOf(state).hash);
    }
  }
  const copies = join(folder, 'copies');
  // Another process may be about to name a new copy.
  for (const name of readdirSync(copies))
    if (!needed.has(name) && isOlder(join(copies, name), 1)) rmSync(join(copies, name));
  if (readdirSync(folder).length === 1 && readdirSync(copies).length === 0) rmSync(folder, { recursive: true });
}
