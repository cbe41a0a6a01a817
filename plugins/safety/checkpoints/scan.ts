import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { join, sep } from 'node:path';
import { attempt, contentOf, modeOf, stampOf, withoutChangeTime } from './files.js';
import { type Entry, isFolder, type Listing, type State } from './format.js';
import { IgnoreRules } from './ignore-rules.js';
import type { Place, Store } from './store.js';

/** The coarsest clock of a file system. A file that changed more recently could change again and keep its stamp. */
const CLOCK_TICK_MS = 2000;
const DATABASE_NAME = /\.(db3?|sqlite3?)(-wal|-shm|-journal)?$/i;
const DATABASE_HEADER = 'SQLite format 3\0';

/**
 * Lists the workspace, and copies the files that have changed since `known`. With `keepsIgnored`, a known path stays
 * ignored or not, so that a call which edits an ignore file neither hides a change nor makes an old file look new.
 */
export function scan(place: Place, store: Store, known: Listing, keepsIgnored = false): Listing {
  const root = realpathSync.native(place.root);
  const ownFolder = attempt(() => realpathSync.native(place.path));
  const earlier = new Map(known.entries.map((entry) => [entry[0], entry]));
  const trustedUntil = Date.now() - CLOCK_TICK_MS;
  const entries: Entry[] = [];
  const unread: { path: string; stats: Stats }[] = [];
  let bytes = 0;

  function visitFolder(path: string, stats: Stats, outer: IgnoreRules): void {
    const folder = join(root, path);
    const names = attempt(() => readdirSync(folder));
    if (!names) return void entries.push([path, 'other', stampOf(stats)]);
    const rules = names.includes('.gitignore') || names.includes('.git') ? outer.inside(folder) : outer;
    const hasSameRules = earlier.get(path)?.[3] === rules.stamp;
    const isJudgedAfresh = !hasSameRules && !(keepsIgnored && earlier.has(path));
    entries.push([path, `folder ${modeOf(stats)}`, stampOf(stats), hasSameRules || isJudgedAfresh ? rules.stamp : '']);

    for (const name of names) {
      const [child, file] = [path ? `${path}/${name}` : name, folder + sep + name];
      const stats = attempt(() => lstatSync(file));
      if (!stats) continue;
      const was = isJudgedAfresh ? undefined : earlier.get(child)?.[1];
      // Matching takes longer than all the rest, so an earlier verdict is used again.
      const isSettled = was && (was === 'ignored' ? keepsIgnored : isFolder(was) === stats.isDirectory());
      if (name === '.git') entries.push([child, 'git', stampOf(stats)]);
      else if (name === '.toolpack' || file === ownFolder) entries.push([child, 'other', '']);
      else if (isSettled ? was === 'ignored' : rules.ignores(file, stats.isDirectory()))
        entries.push([child, 'ignored', stampOf(stats)]);
      else if (stats.isDirectory()) visitFolder(child, stats, rules);
      else visitFile(child, file, stats);
      if (entries.length + unread.length > place.maxFiles) throw tooLarge('maxFiles', 'files');
      if (bytes > place.maxBytes) throw tooLarge('maxBytes', 'bytes');
    }
  }

  function visitFile(path: string, file: string, stats: Stats): void {
    const [stamp, entry] = [stampOf(stats), earlier.get(path)];
    if (entry?.[2] === stamp && entry[1].startsWith('file ')) entries.push(entry);
    else {
      const state = stateUnread(file, stats, place);
      if (state) return void entries.push([path, state, stamp]);
      unread.push({ path, stats });
    }
    bytes += stats.size;
  }

  function copy(path: string, stats: Stats): Entry {
    const content = attempt(() => contentOf(join(root, path)));
    if (!content) return [path, 'other', stampOf(stats)];
    if (content.toString('latin1', 0, DATABASE_HEADER.length) === DATABASE_HEADER)
      return [path, 'database', stampOf(stats)];
    const stamp = stats.ctimeMs < trustedUntil ? stampOf(stats) : withoutChangeTime(stampOf(stats));
    return [path, `file ${modeOf(stats)} ${store.keep(content)}`, stamp];
  }

  const tooLarge = (setting: 'maxFiles' | 'maxBytes', unit: string): Error =>
    new Error(`The workspace holds more than ${place[setting]} ${unit} (${setting} of the checkpoints plugin).`);

  // Nothing is copied until the workspace is known to be within the limits.
  visitFolder('', lstatSync(root), IgnoreRules.above(root));
  for (const { path, stats } of unread) entries.push(copy(path, stats));
  return { entries };
}

/** The state of a path that need not be opened, or must not be. */
function stateUnread(file: string, stats: Stats, { maxFileBytes }: Place): State | undefined {
  if (stats.isSymbolicLink()) return attempt((): State => `link ${readlinkSync(file)}`) ?? 'other';
  if (!stats.isFile()) return 'other';
  // Putting back a database that is in use would corrupt it, and merely closing it would drop this process's locks on it.
  if (DATABASE_NAME.test(file) || existsSync(`${file.replace(/-(wal|shm)$/, '')}-shm`)) return 'database';
  return stats.size > maxFileBytes ? 'large' : undefined;
}
