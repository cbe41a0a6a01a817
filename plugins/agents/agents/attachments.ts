import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, isAbsolute, relative, resolve, sep } from 'node:path';
import type { FilePart, UserEntry } from 'toolpack-runtime/plugin';
import { fault, InvalidRequestError } from 'toolpack-runtime/plugin';
import { MB } from '../shared/settings.js';
import type { AgentServices } from './services.js';
import { workspaceOf } from './workspace.js';

/** As base64, a message of this size still fits the default `server.maxBufferedBytes`. */
const MOST_BYTES = 20 * MB;

/** The message with the data of each file that it names. It is stored so, and no later change of the file alters it. */
export async function withFilesRead(
  entry: UserEntry,
  containerId: string,
  services: AgentServices,
): Promise<UserEntry> {
  const content = [...entry.content];
  let room = MOST_BYTES;
  for (const [index, part] of content.entries()) {
    if (part.type !== 'file' || part.source.type !== 'file') continue;
    const { path } = part.source;
    const bytes = await bytesOf(await placeOf(path, containerId, services), path, room);
    room -= bytes.length;
    const mimeType = /\.pdf$/i.test(path) ? 'application/pdf' : 'application/octet-stream';
    const source: FilePart['source'] = { type: 'data', data: bytes.toString('base64'), mimeType };
    content[index] = { type: 'file', name: part.name || basename(path), source };
  }
  return { ...entry, content };
}

/** Where the file tools may read, and for a tenant only its own workspace. */
async function placeOf(path: string, containerId: string, { kernel, config }: AgentServices): Promise<string> {
  const runs = kernel.use('runs');
  const workspaceRoot = await realpath(await workspaceOf(containerId, runs.workspaceRoot, config));
  const lease = kernel.lease({ session: runs.openSession({ workspaceRoot }) });
  try {
    const place = await lease.use('workspace').resolve(resolve(workspaceRoot, path));
    const way = relative(workspaceRoot, place);
    if (!config.sealed || (way.split(sep)[0] !== '..' && !isAbsolute(way))) return place;
  } catch (error) {
    // The cause would tell a tenant about the server's folders.
    if (!config.sealed) throw error;
  } finally {
    lease.release();
  }
  throw fault('PATH_OUTSIDE_WORKSPACE', `${path} is not in the agent's workspace. Send the file's "data" instead.`);
}

async function bytesOf(place: string, path: string, room: number): Promise<Buffer> {
  const stats = await stat(place).catch(() => undefined);
  if (!stats?.isFile()) throw new InvalidRequestError(`There is no file ${path} in the agent's workspace.`);
  if (stats.size > room)
    throw new InvalidRequestError(`With ${path}, the message's files are larger than ${MOST_BYTES / MB} MB.`);
  return readFile(place).catch((error: NodeJS.ErrnoException) => {
    throw new InvalidRequestError(`The file ${path} cannot be read (${error.code}).`);
  });
}
