import { access, constants, mkdir, open, readFile, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Awaitable, messageOf } from 'toolpack-runtime/plugin';
import { editableText } from './encodings.js';
import { type Lock, whileLocked } from './locks.js';
import { contains, errorCode, existingFile, ifMissing, mustSuitFile, type Place } from './places.js';

export const LARGEST_EDIT_MB = 64;

export interface Change {
  readonly place: Place;
  /** The new bytes, which may create the file, or the way to them from the present ones. */
  readonly to: Buffer | ((present: Buffer) => Awaitable<Buffer>);
}

export function textChange(place: Place, change: (text: string) => Awaitable<string>, encoding?: string): Change {
  return {
    place,
    async to(present) {
      const { text, toBytes } = await editableText(present, place.name, encoding);
      return toBytes(await change(text));
    },
  };
}

export async function readWhole(place: Place): Promise<Buffer> {
  const { size } = await existingFile(place);
  if (size <= LARGEST_EDIT_MB * 2 ** 20) return readFile(place.real);
  throw new Error(`${place.name} is larger than ${LARGEST_EDIT_MB} MB, the most that this tool loads.`);
}

/** What one file holds after its `changes`, in order. */
export async function bytesAfter(changes: readonly Change[], before: Buffer = Buffer.alloc(0)): Promise<Buffer> {
  let after = before;
  for (const { to } of changes) after = typeof to === 'function' ? await to(after) : to;
  return after;
}

/** Makes all of the changes or none. Several changes to one file apply in order. */
export async function changeFiles(changes: readonly Change[], signal: AbortSignal): Promise<void> {
  for (const { place, to } of changes) await (typeof to === 'function' ? existingFile(place) : mustSuitFile(place));
  const paths = changes.map(({ place }) => place.real);
  await withFoldersFor(paths, () =>
    whileLocked(paths, signal, async (locks) => {
      const drafts: Draft[] = [];
      for (const lock of locks) {
        const own = changes.filter(({ place }) => place.real === lock.target);
        drafts.push(await prepare(lock, own, locks.length > 1));
        signal.throwIfAborted();
      }
      await publish(drafts);
    }),
  );
}

/** Creates the folders that `paths` lack, and takes them away again if `work` fails. */
export async function withFoldersFor<Value>(paths: readonly string[], work: () => Promise<Value>): Promise<Value> {
  const made: string[] = [];
  try {
    for (const folder of new Set(paths.map((path) => dirname(path)))) {
      const topmost = await mkdir(folder, { recursive: true }).catch((error: unknown) => {
        throw new Error(`Cannot create the folder ${folder} (${errorCode(error)}). Is a file in the way?`);
      });
      for (let each = folder; topmost && contains(topmost, each); each = dirname(each)) made.push(each);
    }
    return await work();
  } catch (error) {
    for (const folder of made.sort().reverse()) await rmdir(folder).catch(() => {});
    throw error;
  }
}

interface Draft {
  publish(): Promise<void>;
  undo(): Promise<void>;
}

async function prepare(lock: Lock, changes: readonly Change[], mayUndo: boolean): Promise<Draft> {
  const { place, to: first } = changes[0] as Change;
  const stats = (await stat(place.real).catch(ifMissing)) && (await existingFile(place));
  if (stats) {
    await access(place.real, constants.W_OK).catch(() => Promise.reject(new Error(`${place.name} is read-only.`)));
  }
  const before = typeof first === 'function' || (stats && mayUndo) ? await readWhole(place) : undefined;
  const after = await bytesAfter(changes, before);

  // A rename would part the file from its other hard links, or from an owner that we cannot give the draft.
  let inPlace = stats !== undefined && stats.nlink > 1;
  const draft = await open(lock.draft, 'r+');
  try {
    if (stats) {
      await draft.chown(stats.uid, stats.gid).catch(() => {
        inPlace = true;
      });
      await draft.chmod(stats.mode);
    }
    await draft.writeFile(after);
    await draft.datasync();
  } finally {
    await draft.close();
  }
  return {
    publish: () => (inPlace ? writeFile(place.real, after) : lock.publish()),
    undo: () => (before ? writeFile(place.real, before) : rm(place.real)),
  };
}

async function publish(drafts: readonly Draft[]): Promise<void> {
  const published: Draft[] = [];
  try {
    for (const draft of drafts) {
      await draft.publish();
      published.push(draft);
    }
  } catch (error) {
    await Promise.all(published.map((draft) => draft.undo()));
    throw error;
  }
}

/** Makes a batch as one change, or else each part for itself. Returns the failures of the latter. */
export async function changeBatch(
  parts: readonly (() => Promise<Change>)[],
  atomic: boolean,
  signal: AbortSignal,
): Promise<string[]> {
  const make = async (some: typeof parts): Promise<void> =>
    changeFiles(await Promise.all(some.map((part) => part())), signal);
  const failures: string[] = [];
  for (const some of atomic ? [parts] : parts.map((part) => [part])) {
    await make(some).catch((error: unknown) => {
      signal.throwIfAborted();
      if (atomic) throw new Error(`No file was changed. ${messageOf(error)}`);
      failures.push(messageOf(error));
    });
  }
  return failures;
}
