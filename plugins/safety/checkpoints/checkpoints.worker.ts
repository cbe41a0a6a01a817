// Each function finds all that it needs on disk, so any thread or process can go on where another stopped.
import { lstatSync, realpathSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { Undone } from 'toolpack-runtime/plugin';
import { compare, hasTraces, matters, record } from './changes.js';
import { unifiedDiff } from './diff.js';
import { attempt } from './files.js';
import { type Activity, type Change, HEARTBEAT_MS, isFolder, type Journal, type Turn } from './format.js';
import { limitsOf, naming } from './limits.js';
import { prune } from './prune.js';
import { restore } from './restore.js';
import { scan } from './scan.js';
import { type Place, Store } from './store.js';

const ANSWERS_KEPT = 10;

/** Before calls that may write. */
export function begin({ place, activity }: { place: Place; activity: Activity }): void {
  const store = new Store(place);
  const journal = store.journal();
  if (recover(place, store, journal)) save(place, store, journal);
  attempt(() => prune(place));
  store.saveCheckpoint({ activity, ...scan(place, store, store.listing()) });
}

/** After them. `written` holds absolute paths. */
export function end({ place, activity, written }: { place: Place; activity: Activity; written: string[] }): void {
  const store = new Store(place);
  const [checkpoint, journal] = [store.checkpoint(), store.journal()];
  if (!checkpoint) throw new Error(`${store.checkpointFile} is gone.`);
  const listing = scan(place, store, checkpoint, true);
  const root = realpathSync.native(place.root);
  const paths = written.map((file) => relative(root, file).replaceAll(sep, '/'));
  record(journal, { ...activity, ...compare(root, checkpoint, listing, paths) });
  store.saveListing(listing);
  save(place, store, journal);
}

/** In place of `end`, for calls whose changes are not known. */
export function giveUp({ place, activity, trouble }: { place: Place; activity: Activity; trouble: string }): void {
  const store = new Store(place);
  // First, since on a full disk it may be all that can be done.
  store.dropCheckpoint();
  const journal = store.journal();
  record(journal, unrecorded(activity, trouble));
  save(place, store, journal);
}

export function move({ place, way, requestId }: { place: Place; way: 'undo' | 'redo'; requestId: string }): Undone {
  const store = new Store(place);
  const journal = store.journal();
  const given = journal.answers.find((earlier) => earlier.requestId === requestId);
  if (given) return given.answer;
  recover(place, store, journal);
  journal.done = journal.done.filter(matters);
  // A disk that is full shows here, before any file has changed.
  save(place, store, journal);

  const [from, to] = way === 'undo' ? [journal.done, journal.undone] : [journal.undone, journal.done];
  const turn = from.pop();
  let answer: Undone = { restored: [], kept: [], limits: [] };
  if (turn) {
    const changes = way === 'undo' ? turn.changes : turn.changes.map(reversed);
    const { failed, ...paths } = restore(realpathSync.native(place.root), store, changes);
    const limits = way === 'undo' ? limitsOf(turn, place.maxFileBytes) : [];
    answer = { request: turn.request, ...paths, limits: [...naming('These could not be restored', failed), ...limits] };
    if (hasTraces(turn)) to.push(turn);
  }
  journal.answers = [...journal.answers, { requestId, answer }].slice(-ANSWERS_KEPT);
  save(place, store, journal);
  return answer;
}

/** It may be asked while a call runs, even in another process, so it saves no record. */
export function diff({ place }: { place: Place }): Promise<string> {
  const store = new Store(place);
  const journal = store.journal();
  recover(place, store, journal);
  return unifiedDiff(realpathSync.native(place.root), store, journal.done.findLast(matters)?.changes ?? []);
}

function unrecorded(activity: Activity, trouble: string): Turn {
  const limit = `Changes that were made without a checkpoint are not taken back. ${trouble}`;
  return { ...activity, limits: [...activity.limits, limit], changes: [], missed: {} };
}

const reversed = (change: Change): Change => ({ ...change, before: change.after, after: change.before });

/** Records the calls of a process that was killed. What changed after its last sign of life may be a person's work. */
function recover(place: Place, store: Store, journal: Journal): boolean {
  const checkpoint = store.checkpoint();
  if (!checkpoint) return false;
  const killedAt = statSync(store.checkpointFile).mtimeMs + HEARTBEAT_MS;
  const isLater = ({ path, after }: Change): boolean =>
    !isFolder(after) && (attempt(() => lstatSync(join(place.root, path)).ctimeMs) ?? 0) > killedAt;
  try {
    const { changes, missed } = compare(place.root, checkpoint, scan(place, store, checkpoint, true), []);
    const marked = changes.map((change) => (isLater(change) ? { ...change, isMixed: true } : change));
    record(journal, { ...checkpoint.activity, changes: marked, missed });
  } catch (error) {
    record(journal, unrecorded(checkpoint.activity, (error as Error).message));
  }
  return true;
}

/** The journal holds what the checkpoint was taken for, so that goes. */
function save({ keepTurns }: Place, store: Store, journal: Journal): void {
  const surplus = journal.done.filter(matters).length - keepTurns;
  store.saveJournal({ ...journal, done: journal.done.slice(Math.max(0, surplus)) });
  store.dropCheckpoint();
}
