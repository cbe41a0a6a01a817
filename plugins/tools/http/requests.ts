import { randomUUID } from 'node:crypto';
import { open, rename, rm, stat, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cutText, onAbort, type ToolContext, type ToolOutput } from 'toolpack-runtime/plugin';
import { withFoldersFor } from '../shared/changes.js';
import { binaryNote, decodeBody, statusLine } from '../shared/http-body.js';
import { output, roomIn } from '../shared/results.js';
import { excerpt } from '../shared/web-results.js';

interface Request {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly offset?: number;
}

/** The headers that say what to do next. The others would only cost tokens, and cookies are credentials. */
const USEFUL_HEADER =
  /^(content-type|location|link|etag|last-modified|allow|retry-after|www-authenticate)$|rate-?limit|total|next/;
const DOWNLOAD_MS = 600_000;

export async function send(method: string, request: Request, context: ToolContext): Promise<ToolOutput> {
  const { run, signal } = context;
  const { url, body, offset = 0 } = request;
  const headers = { ...(isJson(body) && { 'content-type': 'application/json' }), ...request.headers };
  const response = await run.use('network').fetch(url, { method, headers, body, signal, run });
  const bytes = await response.bytes();
  const text = decodeBody(response, bytes) ?? `[${binaryNote(response, bytes)}]`;

  const shown = Object.entries(response.headers).filter(([name]) => USEFUL_HEADER.test(name));
  if (response.url !== new URL(url).href) shown.unshift(['url', response.url]);
  const head = cutText([statusLine(response), ...shown.map(([name, value]) => `${name}: ${value}`)].join('\n'), 4000);
  const advice = method === 'GET' ? undefined : 'The request was carried out, so do not repeat it to see the rest.';
  const content = `${head}\n\n${excerpt(text, offset, roomIn(context) - head.length, advice)}`;
  const { status } = response;
  return output(content, { status, headers: response.headers, body: text }, { isError: status >= 400 });
}

export async function download(
  { url, path, headers }: Request & { readonly path: string },
  maxBytes: number,
  { run, workspace, signal }: ToolContext,
): Promise<string> {
  const target = await workspace.resolve(path, { forWriting: true });
  const existing = await stat(target).catch(() => undefined);
  if (existing && !existing.isFile()) throw new Error(`${path} is not a file. Give the path of the file to write.`);

  const stop = new AbortController();
  const options = { run, headers, maxBytes, timeoutMs: DOWNLOAD_MS, signal: AbortSignal.any([signal, stop.signal]) };
  try {
    const response = await run.use('network').fetch(url, options);
    if (response.status >= 300) throw new Error(`${statusLine(response)} from ${response.url}. Nothing was saved.`);
    await withFoldersFor([target], () => saveWhole(target, response.body, existing?.mode, signal));
    return `Saved ${(await stat(target)).size} bytes to ${path}`;
  } finally {
    // Hangs up on a body that was not read.
    stop.abort();
  }
}

async function saveWhole(
  target: string,
  body: AsyncIterable<Uint8Array>,
  mode: number | undefined,
  signal: AbortSignal,
): Promise<void> {
  const partial = join(dirname(target), `.${randomUUID()}.part`);
  const file = await open(partial, 'wx', mode);
  // An abort ends the call at once and the process may then exit, so the file does not wait for the body to fail.
  const stopListening = onAbort(signal, () => void unlink(partial).catch(() => {}));
  try {
    await writeFile(file, body).finally(() => file.close());
    await rename(partial, target);
  } finally {
    stopListening();
    await rm(partial, { force: true });
  }
}

function isJson(text: string = ''): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}
