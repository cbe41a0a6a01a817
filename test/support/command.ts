import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { afterTest, eventually, folder } from './runtime.js';

export const ROOT = resolve('.');
export const CLI = resolve('dist/cli.js');

/** A program in a home of its own, with none of this machine's keys. `done` resolves to its exit code and output. */
export async function launch(program, args, { cwd, env = {}, input } = {}) {
  const home = env.HOME ?? (await folder());
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: home, USERPROFILE: home, NO_COLOR: '1', ...env },
  });
  afterTest(() => child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  if (input !== undefined) child.stdin.end(input);

  let seen = 0;
  /** Waits for `text` to appear after whatever was last waited for. */
  const waitFor = (text, stream = 'stdout') =>
    eventually(() => {
      const at = output[stream].indexOf(text, seen);
      if (at < 0) throw new Error(`Still waiting for "${text}" in:\n${output.stdout}${output.stderr}`);
      seen = at + text.length;
    });
  return { child, output, waitFor, done: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

/** Runs the built command to its end, with no terminal. */
export const toolpack = async (args, options) =>
  (await launch(process.execPath, [CLI, ...args], { input: '', ...options })).done;

/** util-linux's `script` gives a command a real terminal. */
export const hasTerminal = /util-linux/.test(String(spawnSync('script', ['--version']).stdout));

export function toolpackInTerminal(args, options) {
  const command = [process.execPath, CLI, ...args].map((word) => `'${word}'`).join(' ');
  return launch('script', ['--quiet', '--return', '--flush', '--command', `exec ${command}`, '/dev/null'], options);
}

/** The source of a plugin file that plays `script` as the model. */
export const modelFile = (script) => `import { scripted } from 'toolpack-runtime/testing';
export default scripted(${typeof script === 'string' ? script : JSON.stringify(script)});`;
