import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { createKernel } from 'toolpack-runtime/kernel';
import { rawClient, serve } from '../agents/support.js';
import { CLI, launch, modelFile } from '../support/command.js';
import { afterTest, eventually, folder, gate, plugin, tapping, tool } from '../support/runtime.js';
import { ADMIN, bearer, serveConsole, TENANT } from './support.js';

const as = (token, { serverUrl }) => rawClient(serverUrl, { headers: bearer(token) });
const callOf = (name, args = {}, containerId = 'app') => ({
  containerId,
  agentId: 'console-call_1',
  name,
  arguments: args,
});
const heard = ({ received }, method) => received.filter((message) => message.method === method);

async function withKernel(script, { plugins = [], ...options } = {}) {
  let kernel;
  const spy = plugin('spy', (ctx) => void (kernel = ctx.use('kernel')));
  return { ...(await serveConsole(script, { ...options, plugins: [spy, ...plugins] })), kernel };
}

describe('HTTP', () => {
  it('serves the page under a policy, and no other file', async () => {
    const { pageUrl } = await serveConsole([], { plugins: [tapping('httpRequest', () => false, { stage: -1 })] });
    const page = await fetch(pageUrl);
    expect(await page.text()).toContain('console.js');
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(page.headers.get('referrer-policy')).toBe('no-referrer');
    for (const path of ['cli.js', '..%2Fcli.js', 'constructor']) expect((await fetch(pageUrl + path)).status).toBe(404);
    expect((await fetch(pageUrl, { method: 'POST' })).status).toBe(404);
    expect(await readFile('dist/console/THIRD-PARTY-LICENSES.txt', 'utf8')).toMatch(/^marked .*^preact /ms);
  });

  it('lets any plugin answer requests, survives one that fails, and has no console unless asked', async () => {
    const routes = tapping('httpRequest', async ({ method, path, query, body }) => {
      if (path === '/throws') throw new Error('A private detail');
      if (path === '/odd') return { headers: { 'x-note': 'two\nlines' } };
      if (path === '/number') return { body: 5 };
      return path === '/echo' && { status: 201, body: `${method} ${query.get('to')} ${await text(body)}` };
    });
    const url = (await serve([], { plugins: [routes] })).serverUrl.replace('ws', 'http');
    for (const path of ['/throws', '/odd', '/number']) {
      const failed = await fetch(url + path);
      expect([failed.status, await failed.json()]).toEqual([500, { status: 'failed' }]);
    }
    const echo = await fetch(`${url}/echo?to=a%20b`, { method: 'PUT', body: 'Hello' });
    expect([echo.status, await echo.text()]).toEqual([201, 'PUT a b Hello']);
    expect((await fetch(url)).status).toBe(404);
  });
});

it('prints no link when the console is switched off', async () => {
  const plugins = ['./model.ts', { use: 'console', enabled: false }];
  const cwd = await folder({ 'model.ts': modelFile([]), 'toolpack.config.json': { plugins } });
  const env = { OLLAMA_HOST: (await serveConsole([])).pageUrl };
  const command = await launch(process.execPath, [CLI, 'serve', '--port', '0', '--trust'], { cwd, env });
  await command.waitFor('\n');
  expect(command.output.stdout).toMatch(/^Listening on \S+\nToken: \S+\n$/);
});

describe('admin methods', () => {
  it('refuses every one to a tenant and to an anonymous client', async () => {
    const served = await withKernel([]);
    const params = { 'admin.reload': { name: 'spy' }, 'admin.callTool': callOf('any') };
    const methods = [...served.kernel.items('rpcMethods').keys()].filter((name) => name.startsWith('admin.'));
    expect(methods).toHaveLength(4);
    const anonymous = await rawClient((await serveConsole([], { server: {} })).serverUrl);
    for (const client of [await as(TENANT, served), anonymous])
      for (const method of methods) expect((await client.call(method, params[method])).error.code).toBe(403);
  });

  it('tells only admins of changes, without secrets, and times taps only while one watches', async () => {
    const served = await withKernel([]);
    const { kernel } = served;
    const [admin, demoted] = [await as(ADMIN, served), await as(ADMIN, served)];
    expect(kernel.items('tapTimers').size).toBe(0);
    await Promise.all([admin.call('admin.watch'), demoted.call('admin.watch')]);
    await demoted.call('auth', { headers: bearer(TENANT) });
    await kernel.plugins.load(plugin('leaky', () => Promise.reject(new Error(`Bad ${TENANT}`)))).catch(() => {});

    expect((await admin.call('admin.watch')).result.changes).toMatchObject([
      { type: 'failed', error: { code: 'PLUGIN_SETUP_FAILED', message: expect.stringContaining('Bad [redacted]') } },
    ]);
    await demoted.call('ping');
    expect([admin, demoted].map((client) => heard(client, 'admin.changed').length)).toEqual([1, 0]);
    expect(kernel.items('tapTimers').size).toBe(1);
    admin.socket.close();
    await eventually(() => expect(kernel.items('tapTimers').size).toBe(0));
  });

  it("calls a tool in the container's workspace, under the policy, with no model and no trace", async () => {
    const policy = { rules: [{ tool: 'fs.delete_file', action: 'deny', reason: 'Not here.' }] };
    const served = await serveConsole([], { tools: true, policy, agents: { workspaces: { shop: 'shop-files' } } });
    const admin = await as(ADMIN, served);
    const call = async (...args) => (await admin.call('admin.callTool', callOf(...args))).result;

    expect(await call('fs.write_file', { path: 'a.txt', content: 'A' }, 'shop')).toMatchObject({ isError: false });
    expect(await readFile(join(served.cwd, 'shop-files/a.txt'), 'utf8')).toBe('A');
    for (const [args, problem] of [
      [['fs.delete_file', { path: 'a.txt' }, 'shop'], 'Not here.'],
      [['fs.read_file', { path: '../../../shop-files/a.txt' }], 'allowedPaths'],
      [['fs.read_file'], 'path'],
      [['exec.run', { command: 'true' }], 'security.allowShell'],
      [['fs.read_fil'], 'There is no tool'],
    ])
      expect(await call(...args)).toMatchObject({ isError: true, content: expect.stringContaining(problem) });
    expect((await admin.call('image.list')).result.records).toEqual([]);
    expect(served.model.requests).toEqual([]);
  });

  it("leaves the wait for approval out of a call's duration", async () => {
    const customTools = [tool('quick', () => 'ok', { effects: ['write'] })];
    const admin = await as(ADMIN, await serveConsole([], { customTools, policy: { effects: { write: 'ask' } } }));
    const began = performance.now();
    const called = admin.call('admin.callTool', callOf('quick'));
    await eventually(() => expect(heard(admin, 'admin.question')).toHaveLength(1));
    const { agentId, approval } = heard(admin, 'admin.question')[0].params;
    await setTimeout(1000);
    await admin.call('approval.answer', { agentId, approvalId: approval.approvalId, approved: true });
    const { result } = await called;
    expect(result.content).toBe('ok');
    // No limit on speed: however slow the rest is, the wait is no part of it.
    expect(result.duration).toBeLessThan(performance.now() - began - 990);
  });

  it('keeps an admin within the containers of its token', async () => {
    const served = await serveConsole([], { server: { tokens: [{ token: ADMIN, containers: ['app'], admin: true }] } });
    expect((await (await as(ADMIN, served)).call('admin.callTool', callOf('any', {}, 'other'))).error.code).toBe(403);
  });

  it('refuses a call where turns run on workers', async () => {
    const workers = plugin('workers', (ctx) => ctx.provide('dispatcher', { work() {}, async idle() {} }));
    const served = await serveConsole([], { plugins: [{ use: 'turn-queue', enabled: false }, workers] });
    const { error } = await (await as(ADMIN, served)).call('admin.callTool', callOf('any'));
    expect(error.message).toContain('In a cluster');
  });

  it('stops a call whose client has gone', async () => {
    const started = gate();
    const waits = tool('waits', (_args, { signal }) => new Promise(() => started.open(signal)));
    const served = await serveConsole([], { customTools: [waits] });
    const [leaving, staying] = [await as(ADMIN, served), await as(ADMIN, served)];
    leaving.socket.send(JSON.stringify({ id: 1, method: 'admin.callTool', params: callOf('waits') }));
    const signal = await started;
    leaving.socket.terminate();
    await eventually(async () => expect((await staying.call('image.list')).result.records).toEqual([]));
    expect(signal.aborted).toBe(true);
  });
});

it('times sync, async and failing taps while there is a timer, and changes no result', async () => {
  let ctx;
  const taps = plugin('taps', (given) => {
    ctx = given;
    ctx.tap('price', async (total) => (await held, total * 2), { stage: 1 });
    ctx.tap('price', (total) => total.valueOf() + 1);
  });
  const held = gate();
  const kernel = await createKernel({
    name: 'shop',
    cwd: await folder(),
    hooks: { price: { kind: 'waterfall' } },
    plugins: [taps],
  });
  afterTest(() => kernel.stop());
  const times = [];
  const indexes = () => times.map(({ index }) => index);
  const stop = ctx.add('tapTimers', { name: 'test', record: (time) => times.push(time) });

  const priced = kernel.call('price', 1);
  await new Promise(setImmediate);
  expect(times).toEqual([{ plugin: 'taps', index: 1, ms: expect.any(Number) }]);
  held.open();
  expect(await priced).toBe(4);
  await expect(kernel.call('price', null)).rejects.toMatchObject({ code: 'HOOK_FAILED' });
  stop();
  expect(await kernel.call('price', 2)).toBe(6);
  expect(indexes()).toEqual([1, 0, 1]);
});
