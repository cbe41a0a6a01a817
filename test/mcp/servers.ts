import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const tsx = ['--import', pathToFileURL(resolve('node_modules/tsx/dist/loader.mjs')).href];
export const script = (file, ...args) => ({ command: process.execPath, args: [...tsx, resolve(file), ...args] });
export const fixture = script('test/mcp/fixture-server.ts', '--serve');

export const official = (name, ...args) => ({
  command: process.execPath,
  args: [resolve(`node_modules/@modelcontextprotocol/${name}/dist/index.js`), ...args],
});

/** A process that has ended but is not yet reaped does not count. */
export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes('Z');
  } catch {
    return false;
  }
}

export const asking = script('test/mcp/asking-server.ts', '--serve');
export const stateless = script('test/mcp/asking-server.ts', '--serve', '--stateless');

export const toolsOf = (sdk) => sdk.plugins.list().flatMap(({ items }) => items.tools ?? []);

/** A plugin that keeps what is logged, in its `lines`. */
export function logKeeper() {
  const lines = [];
  const setup = (ctx) => ctx.tap('log', ({ message }) => void lines.push(message));
  return { lines, plugin: { manifest: { name: 'log-keeper', version: '1.0.0', apiVersion: 1 }, setup } };
}

/** Answers a request that `serve` has recorded with a handler of the Fetch API. */
export async function answerWith(handler, { method, headers, body }, response) {
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const init = { method, headers, body: body || undefined, signal: gone.signal };
  const answer = await handler.fetch(new Request(`http://${headers.host}${response.req.url}`, init));
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
  try {
    for await (const chunk of answer.body ?? []) response.write(chunk);
  } finally {
    response.end();
  }
}
