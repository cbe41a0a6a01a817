import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { createKernel } from 'toolpack-runtime/kernel';
import { rawClient } from '../agents/support.js';
import { afterTest, eventually, failureOf, folder, gate, plugin, start, writeFiles } from '../support/runtime.js';
import { ADMIN, bearer, pluginFile, serveConsole } from './support.js';

async function shop(files, options) {
  const cwd = await folder(files);
  const kernel = await createKernel({ name: 'shop', cwd, ...options });
  afterTest(() => kernel.stop());
  return { cwd, kernel };
}

describe('what is broken', () => {
  const config = { plugins: ['./a.js', './b.js'] };
  const files = { 'shop.config.json': config, 'a.js': pluginFile('a', { b: '*' }), 'b.js': pluginFile('b') };
  const broken = (kernel) => kernel.failures().map(({ name = 'config' }) => name);

  it('holds a plugin until it is mended or unloaded, whatever else changes or restarts it', async () => {
    const { cwd, kernel } = await shop(files);
    for (const mend of [() => kernel.plugins.reload('a'), () => kernel.plugins.unload('a')]) {
      await writeFiles(cwd, { 'a.js': 'export default {' });
      const error = await failureOf(kernel.plugins.reload('a'));
      await kernel.plugins.reload('b');
      await kernel.reconfigure();
      expect(kernel.failures()).toEqual([{ name: 'a', error }]);
      await writeFiles(cwd, files);
      await mend();
      expect(broken(kernel)).toEqual([]);
    }
  });

  it('holds the config until it is mended, even if that changes no plugin', async () => {
    const { cwd, kernel } = await shop(files);
    await writeFiles(cwd, { 'shop.config.json': '{' });
    await failureOf(kernel.reconfigure());
    await kernel.plugins.reload('a');
    expect(broken(kernel)).toEqual(['config']);
    await writeFiles(cwd, files);
    await kernel.reconfigure();
    expect(broken(kernel)).toEqual([]);
  });

  it('does not hold a call that was merely refused', async () => {
    const { kernel } = await shop(files);
    const { plugins } = kernel;
    await Promise.all([plugins.unload('b'), plugins.reload('c'), plugins.load('./c.js')].map(failureOf));
    expect(broken(kernel)).toEqual([]);
  });
});

it.each([
  ['json', '{\n"token": "SECRET" x}', 'shop.config.json:2:'],
  ['json', '{\n"token": SECRET }', 'shop.config.json:2:10'],
  ['json', '{\r\n"token": "SECRET }', 'shop.config.json:2:10'],
  ['json', '{ "$import": "more.json" }', 'more.json:1:3'],
  ['yaml', 'token: SECRET\n  port: 1', 'shop.config.yaml:2:'],
  ['yaml', 'a: 1\ntoken: *SECRET', 'unidentified alias.'],
  ['yaml', 'a: 1\ntoken: !SECRET', 'unknown tag.'],
  ['yaml', 'token: !SECRET!x y', 'undeclared tag handle.'],
  ['yaml', 'token: SECRET\n---\na: 1', 'a single document'],
  ['ts', 'export default { token "SECRET" }', 'shop.config.ts:1:24'],
  ['ts', "export default { token: 'a' 'SECRET' }", 'shop.config.ts:1:29'],
  ['ts', 'export default { token: SECRET }', 'is not defined'],
  ['ts', 'export { default } from "./more.json"', 'more.json:1:3'],
])('quotes nothing of a broken %s config, in its message or its causes (%#)', async (extension, text, said) => {
  const withSecret = (content) => content.replace('SECRET', 'k3y0fMine');
  const files = { [`shop.config.${extension}`]: withSecret(text), 'more.json': withSecret('{ SECRET }') };
  const error = await failureOf(shop(files));
  expect(error).toMatchObject({ code: 'CONFIG_UNREADABLE', message: expect.stringContaining(said) });
  expect(inspect(error, { depth: null })).not.toContain('k3y');
});

it('quotes no key that a missing space has made part of a field name', async () => {
  const cwd = await folder({ 'toolpack.config.yaml': 'server: {token:k3y0fMine}' });
  const { message } = await failureOf(start({ cwd }));
  expect(message).toContain('"server.token:..." is not a known field');
});

describe("a tap's own time", () => {
  async function timing(setup) {
    let kernel;
    const hooks = { outer: 'series', inner: 'series', told: 'notify' };
    const taps = plugin('taps', (ctx) => ((kernel = ctx.use('kernel')), setup(ctx)), { hooks });
    const { serverUrl } = await serveConsole([], { plugins: [taps] });
    async function watch() {
      const admin = await rawClient(serverUrl, { headers: bearer(ADMIN) });
      const read = async () =>
        (await admin.call('admin.watch')).result.plugins.find(({ name }) => name === 'taps').taps;
      await read();
      return { admin, read };
    }
    return { kernel, watch, ...(await watch()) };
  }

  it('stands still while it waits for other taps, which are pending until they end', async () => {
    const held = gate();
    const { kernel, admin, read, watch } = await timing((ctx) => {
      ctx.tap(
        'outer',
        async () => void (await setTimeout(1), await Promise.all([ctx.call('inner'), ctx.call('inner')])),
      );
      ctx.tap('inner', () => held);
    });
    const called = kernel.call('outer');
    await eventually(async () => expect((await read())[1].pending).toBe(2));
    const before = await read();
    await setTimeout(50);
    const after = await read();
    expect(after).toMatchObject([
      { calls: 0, pending: 1, pendingMs: before[0].pendingMs },
      { calls: 0, pending: 2 },
    ]);
    expect(after[1].pendingMs).toBeGreaterThan(before[1].pendingMs + 45);

    // They end while nobody watches, as during a refresh of the page.
    admin.socket.close();
    await eventually(() => expect(kernel.items('tapTimers').size).toBe(0));
    held.open();
    await called;
    const [outer, inner] = await (await watch()).read();
    expect([outer, inner]).toMatchObject([
      { calls: 1, pending: 0 },
      { calls: 2, pending: 0 },
    ]);
    expect(outer.ownMs).toBeLessThan(outer.totalMs - inner.longestOwnMs + 1);
  });

  it('goes on while a tap that it has only notified hangs', async () => {
    const { kernel, read } = await timing((ctx) => {
      ctx.tap('outer', () => (ctx.call('told'), setTimeout(50)));
      ctx.tap('told', () => gate());
    });
    await kernel.call('outer');
    const [outer, told] = await read();
    expect(outer.ownMs).toBeGreaterThan(40);
    expect(told.pending).toBe(1);
  });
});
