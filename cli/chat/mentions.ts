import { isUtf8 } from 'node:buffer';
import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fault, type Secrets, type Workspace } from 'toolpack-runtime/plugin';
import type { UserPart } from '../../plugins/agents/shared/records.js';
import { attachment } from './prompts.js';

const MENTION = /(?<![^\s(])@(?:"([^"\n]+)"|(\S+))/g;
const MOST_BYTES = 20_000_000;
const MOST_TEXT_BYTES = 256_000;
const MOST_NAMES = 200;

export interface Reach {
  readonly workspace: Workspace;
  readonly secrets: Secrets;
  /** Whether a path that plainly leads out of the workspace is taken at its word. One that does so by a link never is. */
  readonly mayLeave: boolean;
}

export const expandHome = (path: string): string => path.replace(/^~(?=[\\/])/, homedir);

/** The files and folders that a message names with @. A word that names none, such as @types/node, is only a word. */
export async function mentionedIn(text: string, reach: Reach): Promise<UserPart[]> {
  const parts = new Map<string, UserPart>();
  for (const [, quoted, word = ''] of text.matchAll(MENTION)) {
    for (const path of quoted ? [quoted] : [word, word.replace(/('s)?[.,;:!?)]{0,3}$/, '')]) {
      const part = path && (parts.get(path) ?? (await read(path, reach)));
      if (!part) continue;
      parts.set(path, part);
      break;
    }
  }
  return [...parts.values()];
}

async function read(path: string, { workspace, secrets, mayLeave }: Reach): Promise<UserPart | undefined> {
  const named = resolve(workspace.root, expandHome(path));
  const stats = await stat(named).catch(() => undefined);
  if (!stats?.isFile() && !stats?.isDirectory()) return undefined;
  const place = mayLeave && /^(~|\.\.|\w:)?[\\/]/.test(path) ? named : await workspace.resolve(named);
  if (stats.isDirectory()) return attachment(path, await listing(place));

  const tooLarge = (limit: string): Error =>
    fault(
      'USAGE',
      `${path} is larger than ${limit}, so nothing was sent. Without the @, the model can read parts of it.`,
    );
  if (stats.size > MOST_BYTES) throw tooLarge('20 MB');
  const bytes = await readFile(place);
  // The `files` plugin tells images, PDFs and other encodings apart.
  if (!isUtf8(bytes) || bytes.includes(0) || /\.pdf$/i.test(path))
    return { type: 'file', data: bytes.toString('base64'), mediaType: 'application/octet-stream', filename: path };
  if (bytes.length > MOST_TEXT_BYTES) throw tooLarge('256 kB');
  return attachment(path, secrets.redact(new TextDecoder().decode(bytes)));
}

async function listing(folder: string): Promise<string> {
  const names = (await readdir(folder, { withFileTypes: true })).map(
    (entry) => entry.name + (entry.isDirectory() ? '/' : ''),
  );
  const more = names.length > MOST_NAMES ? [`and ${names.length - MOST_NAMES} more`] : [];
  return [...names.sort().slice(0, MOST_NAMES), ...more].join('\n');
}
