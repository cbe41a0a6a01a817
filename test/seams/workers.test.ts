import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from '@jest/globals';
import { afterTest, eventually, failureOf, folder, plugin, start } from '../support/runtime.js';

const FILES = {
  'work.ts': `import { isMainThread } from 'node:worker_threads';
    import { cutText } from 'toolpack-runtime/plugin';
    import { twice } from './twice.js';
    export const double = (n: number) => ({ n: twice(n), isMainThread, kit: typeof cutText });
    export function spin(ticks: Int32Array) { for (;;) Atomics.add(ticks, 0, 1); }
    export function fail() { throw new Error('It broke'); }
    export function quit() { process.exit(3); }`,
  'twice.ts': 'export const twice = (n: number): number => n * 2;',
  'plain.mjs': 'export const double = (n) => n * 2;',
  'throws.ts': 'throw new Error("No config");',
  'lacks.mjs': "import 'not-installed';",
  'mixed.ts': "export { base } from './old.cjs';",
  'old.cjs': "exports.base = (path) => require('node:path').basename(path);",
  'faulty.ts': 'export const = 1;',
};

async function open(file) {
  let workers;
  const cwd = await folder(FILES);
  const user = plugin('user', (ctx) => void (workers = ctx.use('workers')), { requires: { workers: '*' } });
  await start({ cwd, plugins: [user] });
  const module = workers.open(pathToFileURL(join(cwd, file)));
  afterTest(() => module.close());
  return module;
}

it('runs TypeScript with its imports, and JavaScript, off the main thread', async () => {
  expect(await (await open('work.ts')).run('double', 2)).toEqual({ n: 4, isMainThread: false, kit: 'function' });
  expect(await (await open('plain.mjs')).run('double', 2)).toBe(4);
  expect(await (await open('mixed.ts')).run('base', '/a/b')).toBe('b');
});

it('really stops an endless loop at an abort, and then works again', async () => {
  const [module, stop, ticks] = [
    await open('work.ts'),
    new AbortController(),
    new Int32Array(new SharedArrayBuffer(4)),
  ];
  const failure = failureOf(module.run('spin', ticks, { signal: stop.signal }));
  await eventually(() => expect(Atomics.load(ticks, 0)).not.toBe(0));
  stop.abort();
  expect((await failure).name).toBe('AbortError');
  expect((await module.run('double', 1)).n).toBe(2);
  await eventually(async () => {
    const before = Atomics.load(ticks, 0);
    await new Promise((resolve) => setTimeout(resolve, 50));
    expect(Atomics.load(ticks, 0)).toBe(before);
  });
});

it('stops at the time limit', async () => {
  const spinning = (await open('work.ts')).run('spin', new Int32Array(1), { timeoutMs: 500 });
  expect(await failureOf(spinning)).toMatchObject({
    code: 'TIMEOUT_ERROR',
    message: '"spin" did not finish in 500 ms.',
  });
});

it('survives a function that throws, exits or is missing', async () => {
  const module = await open('work.ts');
  expect((await failureOf(module.run('fail'))).message).toBe('It broke');
  expect((await failureOf(module.run('quit'))).message).toMatch(/exited.*3/);
  expect((await failureOf(module.run('absent'))).message).toContain('absent');
  expect((await module.run('double', 1)).n).toBe(2);
});

it('reports a module that does not compile, and one that was closed', async () => {
  expect((await failureOf((await open('faulty.ts')).run('any'))).message).toContain('faulty.ts:1');
  const module = await open('plain.mjs');
  await module.close();
  expect((await failureOf(module.run('double', 1))).message).toContain('closed');
});

it.each([
  ['throws.ts', 'No config'],
  ['lacks.mjs', 'not-installed'],
])('gives every call the error of a module that fails as it loads (%s)', async (file, message) => {
  const module = await open(file);
  const failures = [
    ...(await Promise.all([1, 2, 3].map(() => failureOf(module.run('any'))))),
    await failureOf(module.run('any')),
  ];
  expect(failures.map((failure) => failure.message)).toEqual(Array(4).fill(expect.stringContaining(message)));
});
