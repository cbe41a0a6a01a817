import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach } from '@jest/globals';
import { Toolpack } from 'toolpack-runtime';
import { scripted } from 'toolpack-runtime/testing';

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** Runs `cleanup` after the current test, last first. */
export const afterTest = (cleanup) => void cleanups.push(cleanup);

const lasting = [];
afterAll(async () => {
  for (const cleanup of lasting.reverse()) await cleanup();
});

/** Keeps what `work` starts until the file's last test has run. */
export async function forAllTests(work) {
  const before = cleanups.length;
  return work().finally(() => lasting.push(...cleanups.splice(before)));
}

export async function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const isBytes = typeof content === 'string' || ArrayBuffer.isView(content);
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), isBytes ? content : JSON.stringify(content, null, 2));
  }
}

/** A new folder holding `files`, removed after the test. An object is written as JSON. */
export async function folder(files = {}) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'toolpack-')));
  afterTest(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));
  await writeFiles(dir, files);
  return dir;
}

/** A runtime in a folder of its own that sees none of this machine's keys, disconnected after the test. */
export async function start(options = {}) {
  const sdk = await Toolpack.init({
    cwd: options.cwd ?? (await folder()),
    env: { PATH: process.env.PATH },
    ...options,
  });
  afterTest(() => sdk.disconnect());
  return sdk;
}

/** Like `start`, with a scripted model. */
export async function startScripted(script, options = {}) {
  const model = scripted(script);
  return { model, sdk: await start({ ...options, plugins: [model, ...(options.plugins ?? [])] }) };
}

export const plugin = (name, setup = () => {}, manifest = {}) => ({
  manifest: { name, version: '1.0.0', apiVersion: 1, ...manifest },
  setup,
});

/** A plugin with one tap. */
export const tapping = (hook, handler, options) => plugin(`on-${hook}`, (ctx) => ctx.tap(hook, handler, options));

export const tool = (name, execute = () => 'ok', more = {}) => ({
  name,
  description: `The ${name} tool`,
  parameters: { type: 'object' },
  execute,
  ...more,
});

/** A scripted reply with one call. */
export const calling = (name, args = {}) => ({ calls: [{ name, arguments: args }] });

/** A promise with its `resolve` on it, to put steps of a test in order without sleeping. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

/** The error that `work` rejects with. */
export const failureOf = (work) =>
  Promise.resolve(work).then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  );

/** Polls until `check` stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + 20_000; ; await new Promise((resolve) => setTimeout(resolve, 20))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
