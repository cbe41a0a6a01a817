import { lstat } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import {
  callsOf,
  type Entry,
  isRecord,
  type Logger,
  messageOf,
  oncePer,
  type Run,
  storedState,
  type ToolCall,
  userEntry,
} from 'toolpack-runtime/plugin';
import { type Confinement, confinedTo, contains, readDocument } from './documents.js';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const PATH_FIELD = /^(paths?|files?|file_path|new_path|notebook_path|cwd)$/;
const MOST_STORED = 200;

/** The instruction files of one run. Each folder is read once, so that the prompt stays the same from round to round. */
export class ProjectFiles {
  readonly #texts = new Map<string, Promise<string>>();
  /** By call of the conversation. */
  readonly #reached: Map<string, string[]>;
  readonly #folders = new Map<string, string[]>();
  #outer?: Promise<string[]>;

  constructor(
    private readonly run: Run,
    private readonly log: Logger,
  ) {
    this.#reached = new Map(this.#stored());
  }

  /** The history has a call as the model wrote it, which may not be the path that it came to, and none of a script's. */
  noteCall({ id, parentId = id, arguments: args }: ToolCall): void {
    this.#reached.set(parentId, [...(this.#reached.get(parentId) ?? []), ...pathsAmong(args)]);
  }

  /** From the repository's root down to the working directory. */
  async describe(): Promise<string[]> {
    this.#outer ??= this.#aboveWorkspace(this.run.use('workspace').root);
    return [...(await this.#outer), ...(await this.#textsOf(this.#startingFolders()))].filter(Boolean);
  }

  /** Adds those of deeper folders, each after the round that first touched it. In the prompt they would break the cache. */
  async insertInto(entries: readonly Entry[]): Promise<Entry[]> {
    const seen = new Set(this.#startingFolders());
    const inserted: Entry[] = [];
    let due: string[] = [];
    for (const [index, entry] of entries.entries()) {
      inserted.push(entry);
      const paths = entry.role === 'tool' ? (this.#reached.get(entry.callId) ?? []) : pathsIn(entry);
      const fresh = [...new Set(paths.flatMap((path) => this.#foldersTo(path)))].filter((one) => !seen.has(one));
      for (const folder of fresh) seen.add(folder);
      if (entry.role === 'tool' && fresh.length > 0) await this.#store(entry.callId, fresh);
      due.push(...fresh);
      if (due.length === 0 || entries[index + 1]?.role === 'tool') continue;
      const text = (await this.#textsOf(due)).filter(Boolean).join('\n\n');
      if (text) inserted.push(userEntry(this.run.use('secrets').redact(text)));
      due = [];
    }
    return inserted;
  }

  #stored(): [callId: string, folders: string[]][] {
    return (storedState(this.run.session).instructions ?? []) as [string, string[]][];
  }

  /** The history does not show that the call reached them, and later turns must insert the same. */
  async #store(callId: string, folders: readonly string[]): Promise<void> {
    const texts = await this.#textsOf(folders);
    const { root } = this.run.use('workspace');
    const paths = folders.filter((_, index) => texts[index]).map((folder) => relative(root, folder));
    if (paths.length === 0) return;
    const others = this.#stored().filter(([id]) => id !== callId);
    storedState(this.run.session).instructions = [...others, [callId, paths]].slice(-MOST_STORED);
  }

  #startingFolders(): string[] {
    return [this.run.use('workspace').root, ...this.#foldersTo(this.run.use('host').cwd)];
  }

  #foldersTo(path: string): string[] {
    const { root } = this.run.use('workspace');
    // A dependency's instructions are a stranger's.
    const isOwn = (folder: string): boolean => !relative(root, folder).split(sep).includes('node_modules');
    const folders = this.#folders.get(path) ?? stepsDown(root, resolve(root, path)).filter(isOwn);
    this.#folders.set(path, folders);
    return folders;
  }

  #textsOf(folders: readonly string[]): Promise<string[]> {
    return Promise.all(folders.map((folder) => this.#read(this.run.use('workspace'), folder)));
  }

  async #aboveWorkspace(root: string): Promise<string[]> {
    const top = await repositoryOf(root);
    if (!top) return [];
    const folders = [top, ...stepsDown(top, root)].slice(0, -1);
    return Promise.all(folders.map((folder) => this.#read(confinedTo(top), folder)));
  }

  #read(within: Confinement, folder: string): Promise<string> {
    const read = async (): Promise<string> => {
      // A path that a model gave may lead out of the workspace, and the tool has told it so.
      if (!(await within.resolve(folder).catch(() => false))) return '';
      for (const name of NAMES) {
        const document = await readDocument(within, folder, name);
        const path = relative(this.run.session.workspaceRoot, join(folder, name));
        if (document?.text) return `${path === name ? `The workspace's ${name}` : path} says:\n\n${document.text}`;
      }
      return '';
    };
    const text = this.#texts.get(folder) ?? read().catch((error: unknown) => this.log.warn(messageOf(error)) ?? '');
    this.#texts.set(folder, text);
    return text;
  }
}

async function repositoryOf(folder: string): Promise<string | undefined> {
  if (await lstat(join(folder, '.git')).catch(() => false)) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** Each path below `top` on the way to `path`, itself included. */
function stepsDown(top: string, path: string): string[] {
  const steps: string[] = [];
  for (let step = path; step !== top && contains(top, step); step = dirname(step)) steps.push(step);
  return steps.reverse();
}

const LONGEST_PATH = 1024;

const pathsIn = oncePer((entry: Entry): string[] => callsOf(entry).flatMap((call) => pathsAmong(call.arguments)));

function pathsAmong(fields: Readonly<Record<string, unknown>>): string[] {
  return Object.entries(fields)
    .flatMap(([name, value]) => (PATH_FIELD.test(name) ? value : []))
    .flatMap((value) => (isRecord(value) ? pathsAmong(value) : typeof value === 'string' ? value : []))
    .filter((path) => path.length <= LONGEST_PATH);
}
