import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@jest/globals';
import { folder, start } from '../support/runtime.js';

export const exec = promisify(execFile);

/** A runtime with every workspace pack, in a new folder that holds `files`. */
export async function workspace(files = {}, options = {}) {
  const dir = options.cwd ?? (await folder(files));
  const sdk = await start({ cwd: dir, tools: true, plugins: ['lemmy-tools'], ...options });
  let last;
  sdk.on('event', (event) => {
    if (event.type === 'tool_end') last = event.result;
  });
  const expecting = (isError) => async (name, args) => {
    const result = await sdk.callTool(name, args);
    expect(result).toMatchObject({ isError, content: result.isError === isError ? result.content : '' });
    return result.content;
  };
  const call = expecting(false);
  return {
    sdk,
    dir,
    /** The content of a call that must succeed. */
    call,
    /** The message of a call that must fail. */
    refusal: expecting(true),
    /** What a call hands to programs. */
    value: (name, args) => call(name, args).then(() => last.value),
    at: (path) => join(dir, path),
    text: (path) => readFile(join(dir, path), 'utf8'),
    hex: (path) => readFile(join(dir, path), 'hex'),
  };
}

/** Whether a process runs. One that has ended but is not yet reaped does not. */
export async function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
  } catch {
    return false;
  }
  const state = await (process.platform === 'linux'
    ? readFile(`/proc/${pid}/stat`, 'utf8').then((stat) => stat.replace(/^.*\) /s, ''))
    : exec('ps', ['-o', 'state=', '-p', String(pid)]).then(({ stdout }) => stdout)
  ).catch(() => 'Z');
  return !state.startsWith('Z');
}

/** Runs a module that uses the built package, and resolves with its output once it exits by itself. */
export async function runProgram(cwd, body) {
  const built = new URL('../../dist/index.js', import.meta.url).href;
  const program = `import { Toolpack } from '${built}'; const sdk = await Toolpack.init({ tools: true }); ${body}`;
  const options = { cwd, env: { PATH: process.env.PATH }, timeout: 50_000 };
  return (await exec(process.execPath, ['--input-type=module', '-e', program], options)).stdout.trim();
}

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
