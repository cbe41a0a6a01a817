import { hash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Checkpoint, FORMAT, type Journal, type Listing } from './format.js';
import type { Config } from './settings.js';

/** Whose checkpoints are meant. Both `root` and the `path` of the settings are absolute. */
export interface Place extends Config {
  readonly root: string;
  readonly sessionId: string;
}

export const digest = (data: string | Buffer): string => hash('sha256', data);

/**
 * The files of a session. All sessions of a workspace share its copies and its listing, from any process and with no lock:
 * a copy is named for its content, and every file is replaced in one step.
 */
export class Store {
  readonly folder: string;
  readonly copies: string;
  readonly checkpointFile: string;
  readonly #journalFile: string;
  readonly #listingFile: string;

  constructor({ path, root, sessionId }: Place) {
    this.folder = join(path, digest(root).slice(0, 32));
    this.copies = join(this.folder, 'copies');
    const session = join(this.folder, digest(sessionId).slice(0, 32));
    this.checkpointFile = `${session}.checkpoint.json`;
    this.#journalFile = `${session}.journal.json`;
    this.#listingFile = join(this.folder, 'listing.json');
  }

  journal(): Journal {
    return readRecord(this.#journalFile) ?? { done: [], undone: [], answers: [] };
  }

  saveJournal(journal: Journal): void {
    writeRecord(this.#journalFile, journal);
  }

  listing(): Listing {
    try {
      return readRecord(this.#listingFile) ?? { entries: [] };
    } catch {
      // It only saves time.
      return { entries: [] };
    }
  }

  saveListing(listing: Listing): void {
    writeRecord(this.#listingFile, listing);
  }

  checkpoint(): Checkpoint | undefined {
    return readRecord(this.checkpointFile);
  }

  saveCheckpoint(checkpoint: Checkpoint): void {
    writeRecord(this.checkpointFile, checkpoint);
  }

  dropCheckpoint(): void {
    rmSync(this.checkpointFile, { force: true });
  }

  /** Returns the name of the copy. */
  keep(content: Buffer): string {
    const name = digest(content);
    const file = join(this.copies, name);
    // A new date keeps it from being pruned before a record names it.
    if (existsSync(file)) utimesSync(file, new Date(), new Date());
    else replace(file, content);
    return name;
  }

  read(name: string): Buffer {
    const content = readFileSync(join(this.copies, name));
    if (digest(content) !== name) throw new Error('its copy is damaged');
    return content;
  }
}

export function readRecord<Value>(file: string): Value | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const { format, ...value } = JSON.parse(readFileSync(file, 'utf8'));
    if (format !== FORMAT) throw new Error(`It has format ${format}, and this release reads format ${FORMAT}`);
    return value;
  } catch (error) {
    throw new Error(`${file} cannot be read. ${(error as Error).message}. Delete it to start afresh.`);
  }
}

const writeRecord = (file: string, value: object): void => replace(file, JSON.stringify({ format: FORMAT, ...value }));

function replace(file: string, content: string | Buffer): void {
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, content, { mode: 0o600 });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
