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
