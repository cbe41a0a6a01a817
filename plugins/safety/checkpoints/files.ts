import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import { dirname } from 'node:path';
import type { State } from './format.js';
import { digest } from './store.js';

/** Files are dated by a coarser clock than `Date.now()`. */
const CLOCK_LAG_MS = 50;

export const modeOf = ({ mode }: Stats): string => (mode & 0o7777).toString(8);

export const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string =>
  `${ino} ${size} ${Math.floor(mtimeMs)}/${Math.floor(ctimeMs)}`;

/** What stays of a stamp when its file is moved. It equals no whole stamp. */
export const withoutChangeTime = (stamp = ''): string => stamp.replace(/\/.*/, '');

export const inodeIn = (stamp = ''): string => stamp.replace(/ .*/, '');

/** Whether a file was made before that time, and has no other name. Some file systems do not say when. */
export function predates(file: string, time = 0): boolean {
  const stats = attempt(() => lstatSync(file));
  return stats?.nlink === 1 && stats.birthtimeMs > 0 && stats.birthtimeMs < time - CLOCK_LAG_MS;
}

/** The folder that holds a path of a listing. The workspace itself is ''. */
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Whether the folder that holds `file` exists, with no link on the way to it. */
export function isReachable(file: string): boolean {
  const folder = dirname(file);
  return existsSync(folder) && realpathSync.native(folder) === folder && lstatSync(folder).isDirectory();
}

/** Follows no link and waits for no pipe, even one that has only just taken the file's place. */
export function contentOf(file: string): Buffer {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    if (!isReachable(file)) throw new Error('it lies behind a link');
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** What is at a path now. Nothing is, behind a link. */
export function stateAt(file: string): State | undefined {
  const stats = isReachable(file) ? lstatSync(file, { throwIfNoEntry: false }) : undefined;
  if (!stats) return undefined;
  if (stats.isDirectory()) return `folder ${modeOf(stats)}`;
  if (stats.isSymbolicLink()) return `link ${readlinkSync(file)}`;
  return stats.isFile() ? `file ${modeOf(stats)} ${digest(contentOf(file))}` : 'other';
}

/** The result of `work`, or nothing if it fails. */
export function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
