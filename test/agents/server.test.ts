import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { createServer } from 'toolpack-runtime/agents';
import { CLI, launch, modelFile, toolpack } from '../support/command.js';
import { afterTest, calling, eventually, failureOf, folder, gate, tool, writeFiles } from '../support/runtime.js';
import { client, eventsOf, isolated, lines, newAgent, nextEvent, rawClient, serve } from './support.js';

const tokens = [
  { token: 'token-of-ada-0001', containers: ['ada'] },
  { token: 'token-of-bob-0002', containers: ['bob', '../Bob'] },
];
const bearer = (token) => ({ Authorization: `Bearer ${token}` });
const health = async (serverUrl) => (await fetch(`${serverUrl.replace('ws', 'http')}/health`)).status;

async function tenants(script, options) {
  const served = await serve(script, { server: { tokens }, ...options });
  const [ada, bob] = await Promise.all(
    tokens.map(({ token }) => client({ serverUrl: served.serverUrl, headers: bearer(token) })),
  );
  return { ...served, ada, bob };
}

describe('tenants', () => {
  it("can neither see nor touch each other's agents", async () => {
    const { ada, bob, serverUrl } = await tenants(['Secret']);
    const { agentId, imageId, sessionId } = await newAgent(ada, { containerId: 'ada' });
    const [raw, silent] = [
      await rawClient(serverUrl, { headers: bearer(tokens[1].token) }),
      await rawClient(serverUrl),
    ];
    const overheard = eventsOf(bob);
    bob.subscribe(sessionId);

    const attempts = {
      'container.create': { containerId: 'ada' },
      'image.create': { containerId: 'ada' },
      'image.update': { imageId, updates: { name: 'Mine' } },
      'image.delete': { imageId },
      'image.run': { imageId },
      'image.stop': { imageId },
      'image.messages': { imageId },
      'image.turns': { imageId },
      'agent.destroy': { agentId },
      'agent.destroyAll': { containerId: 'ada' },
      'agent.interrupt': { agentId },
      'agent.snapshot': { agentId },
      'message.send': { imageId, content: 'Hi' },
      'approval.answer': { agentId, approvalId: 'a', approved: true },
      subscribe: { topic: sessionId },
    };
    for (const [method, params] of Object.entries(attempts))
      expect([method, (await raw.call(method, params)).error?.code]).toEqual([method, params.containerId ? 403 : 404]);
    expect((await raw.call('subscribe', { topic: 'global' })).error.code).toBe(404);
    expect((await raw.call('image.create', { containerId: 'bob', imageId })).error.code).toBe(404);
    expect((await raw.call('session.follow', { cursors: { [sessionId]: null } })).result).toEqual({ cursors: {} });

    await ada.sessions.send(agentId, 'Hi');
    expect((await bob.containers.get('ada')).exists).toBe(false);
    expect((await bob.containers.list()).containerIds).not.toContain('ada');
    expect([(await bob.images.get(imageId)).record, (await bob.agents.get(agentId)).agent]).toEqual([null, null]);
    for (const containerId of [undefined, 'ada'])
      expect([...(await bob.images.list(containerId)).records, ...(await bob.agents.list(containerId)).agents]).toEqual(
        [],
      );
    await raw.call('ping');
    expect([...overheard, ...silent.received, ...raw.received.filter(({ method }) => method)]).toEqual([]);

    const own = (await bob.images.create({ containerId: 'bob' })).record;
    expect(await bob.agents.create({ imageId: own.imageId, agentId })).toMatchObject({ agentId, containerId: 'bob' });
    expect(await bob.sessions.getMessages(agentId)).toEqual([]);
  });

  it('each have a workspace, and no shell', async () => {
    const script = ({ entries }) =>
      entries.at(-1).role === 'tool' ? 'ok' : JSON.parse(entries.at(-1).content[0].text);
    const { ada, bob, cwd } = await tenants(script, { tools: true });
    const use = async (agentx, containerId, name, args) => {
      const { agentId } = await newAgent(agentx, { containerId });
      await agentx.sessions.send(agentId, JSON.stringify(calling(name, args)));
      return (await agentx.sessions.getMessages(agentId))[2].toolResult.output.value;
    };
    await use(ada, 'ada', 'fs.write_file', { path: 'note.txt', content: 'Mine' });
    await writeFiles(cwd, { '.git/HEAD': '', '.gitignore': '*.txt\n' });
    expect(await use(ada, 'ada', 'fs.search', { path: '.', query: 'Mine' })).toContain('note.txt');
    const workspaces = join(cwd, '.toolpack', 'workspaces');
    expect(await readFile(join(workspaces, 'ada', 'note.txt'), 'utf8')).toBe('Mine');
    for (const containerId of ['bob', '../Bob'])
      expect(await use(bob, containerId, 'fs.read_file', { path: '../ada/note.txt' })).toContain(
        'outside the workspace',
      );
    expect((await readdir(workspaces)).sort()).toEqual(['.git', expect.stringMatching(/^___Bob\.\w+$/), 'ada', 'bob']);
    expect(await use(bob, 'bob', 'exec.run', { command: 'echo hi' })).toContain('security.allowShell');
    for (const name of ['git.status', 'system.env']) expect(await use(bob, 'bob', name, {})).toContain('not permitted');

    const lenient = await tenants(script, { tools: true, security: { allowShell: true } });
    expect(await use(lenient.bob, 'bob', 'exec.run', { command: 'echo hi' })).toMatch(/^hi$/m);
  });

  it("cannot have the compiler read each other's files", async () => {
    const cwd = await folder({
      '.toolpack/workspaces/ada/prices.ts': 'export const price = "Secret" as const;',
      '.toolpack/workspaces/bob/main.ts': 'import { price } from "../ada/prices";\nconst wrong: 1 = price;',
    });
    const script = [calling('coding.get_diagnostics', { file: 'main.ts' }), 'ok'];
    const { bob, model } = await tenants(script, { cwd, tools: true });
    const { agentId } = await newAgent(bob, { containerId: 'bob' });
    await bob.sessions.send(agentId, 'Check it');
    expect(lines(await bob.sessions.getMessages(agentId))[2]).toContain('not permitted');
    const offered = model.requests[0].tools.map(({ name }) => name).filter((name) => name.startsWith('coding.'));
    const harmless = ['find_symbol', 'get_exports', 'get_imports', 'get_outline', 'get_symbols', 'multi_file_edit'];
    expect(offered.sort()).toEqual(harmless.map((name) => `coding.${name}`));
  });

  it('can be chosen by the context of each message', async () => {
    const authenticate = ({ context }) => ({ containers: [context.tenant] });
    const { serverUrl } = await serve(() => 'Hi.', { authenticate });
    for (const containerId of ['ada', 'bob']) {
      const owner = await client({ serverUrl, context: { tenant: containerId } });
      const { record } = await owner.images.create({ containerId });
      await owner.agents.create({ imageId: record.imageId, agentId: containerId });
    }
    let tenant = 'ada';
    const agentx = await client({ serverUrl, context: () => ({ tenant }) });
    const events = eventsOf(agentx);
    for (tenant of ['ada', 'bob', 'ada']) await agentx.sessions.send(tenant, 'Hello');
    expect(events.text()).toBe('Hi.Hi.Hi.');
  });

  it('can only name the MCP servers that the config lists', async () => {
    const { ada } = await tenants([], { mcpServers: { files: { command: 'listed' } } });
    const create = (mcpServers) => ada.images.create({ containerId: 'ada', mcpServers });
    expect((await create(['files'])).record.mcpServers).toEqual({ files: {} });
    for (const servers of [
      { own: { command: 'node' } },
      { files: { command: 'node' } },
      { files: { env: { A: '1' } } },
      ['constructor'],
    ])
      expect((await failureOf(create(servers))).code).toBe('FORBIDDEN');
  });
});

describe('getting in', () => {
  it('takes a token, or the word of authenticate, which may replace the context', async () => {
    const asked = [];
    const authenticate = (credentials) => {
      asked.push(credentials);
      return credentials.headers['x-user']
        ? { containers: ['*'], context: { user: credentials.headers['x-user'] } }
        : null;
    };
    const customTools = [tool('who', (_args, { session }) => session.context)];
    const { serverUrl } = await tenants([calling('who'), 'ok'], { authenticate, customTools });
    for (const headers of [undefined, bearer('wrong')])
      expect(await failureOf(client({ serverUrl, headers }))).toMatchObject({ code: 'UNAUTHORISED', statusCode: 401 });
    const raw = await rawClient(serverUrl);
    expect((await raw.call('container.list')).error.code).toBe(401);
    expect(await raw.closed).toBe(4401);

    const agentx = await client({ serverUrl, headers: { 'X-User': 'eve' }, context: { user: 'root' } });
    expect(asked.at(-1)).toMatchObject({ headers: { 'x-user': 'eve' }, context: { user: 'root' } });
    expect((await failureOf(agentx.containers.create('ada'))).code).toBe('FORBIDDEN');
    const { agentId } = await newAgent(agentx, { containerId: '*' });
    await agentx.sessions.send(agentId, 'Who?');
    expect(JSON.parse((await agentx.sessions.getMessages(agentId))[2].toolResult.output.value)).toEqual({
      user: 'eve',
    });
  });

  it('tells a client nothing of why authenticate threw', async () => {
    const logged = [];
    const plugins = [
      {
        manifest: { name: 'log', version: '1.0.0', apiVersion: 1 },
        setup: (ctx) => ctx.tap('log', ({ message }) => logged.push(message)),
      },
    ];
    const { serverUrl } = await serve([], {
      plugins,
      authenticate: () => Promise.reject(new Error('db password is x')),
    });
    expect((await failureOf(client({ serverUrl }))).message).toBe('The server failed. Its log has the cause.');
    expect(logged).toContain('auth failed: db password is x');
  });

  it('is anonymous on loopback only, and never from a foreign page', async () => {
    const { server, serverUrl } = await serve([], { server: { allowedOrigins: ['https://App.example/'] } });
    expect(serverUrl).toMatch(/^ws:\/\/127\.0\.0\.1:\d+$/);
    expect((await failureOf(server.listen(0, '0.0.0.0'))).message).toContain('server.tokens');
    for (const origin of ['http://localhost:3000', 'https://app.example']) await rawClient(serverUrl, { origin });
    for (const [origin, host] of [['https://other.example'], ['null'], ['http://rebound.example', 'rebound.example']])
      expect((await failureOf(rawClient(serverUrl, { origin, headers: host && { host } }))).message).toContain('403');
    expect(await health(serverUrl)).toBe(200);
    expect((await failureOf(serve([], {}, Number(new URL(serverUrl).port)))).code).toBe('LISTEN_FAILED');
  });

  it('works on an HTTP server of the application', async () => {
    const http = createHttpServer((_request, response) => response.end('mine'));
    const server = await createServer({ ...(await isolated([])).config, server: http });
    await once(http.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => http.close().closeAllConnections());
    const address = `127.0.0.1:${http.address().port}`;
    const agentx = await client({ serverUrl: `ws://${address}/ws` });
    expect((await agentx.containers.list()).containerIds).toEqual([]);
    await server.close();
    expect(await (await fetch(`http://${address}`)).text()).toBe('mine');
  });
});

it('finds an agent that another client has moved to a new image', async () => {
  const { serverUrl } = await serve(['Old', 'New']);
  const [agentx, other] = [await client({ serverUrl }), await client({ serverUrl })];
  const { agentId, imageId } = await newAgent(agentx);
  await agentx.sessions.send(agentId, 'One');
  await other.images.delete(imageId);
  await other.agents.create({ agentId, imageId: (await other.images.create({ containerId: 'app' })).record.imageId });
  const events = eventsOf(agentx);
  await agentx.sessions.send(agentId, 'Two');
  expect(events.text()).toBe('New');
  expect(lines(await agentx.sessions.getMessages(agentId))).toEqual(['user: Two', 'assistant: New']);
});

describe('the wire', () => {
  it('speaks JSON-RPC, with batches and notifications', async () => {
    const { serverUrl } = await tenants(['Hello']);
    const { socket, call, received } = await rawClient(serverUrl);
    socket.send(JSON.stringify({ jsonrpc: '2.0', method: 'auth', params: { headers: bearer(tokens[0].token) } }));
    const { imageId, sessionId } = (await call('image.create', { containerId: 'ada' })).result.record;
    socket.send(JSON.stringify({ jsonrpc: '2.0', method: 'subscribe', params: { topic: sessionId } }));
    const { agentId } = (await call('message.send', { imageId, content: 'Hi' })).result;
    const event = {
      type: 'text_delta',
      source: 'driver',
      category: 'stream',
      data: { text: 'Hello' },
      context: { agentId },
    };
    expect(received.find(({ params }) => params?.event.type === 'text_delta')).toMatchObject({
      method: 'stream.event',
      params: { topic: sessionId, event },
    });
    await call('image.stop', { imageId });
    expect((await call('message.send', { agentId, content: 'Hi' })).error.data.code).toBe('AGENT_STOPPED');

    received.length = 0;
    const deep = `{"id":"deep","method":"image.create","params":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
    const batch = [
      { id: 'a', method: 'container.lst' },
      { method: 'control.ack' },
      { id: 'b', method: 'image.get' },
      7,
    ];
    for (const frame of ['{', '[]', deep, JSON.stringify(batch)]) socket.send(frame);
    await eventually(() => expect(received).toHaveLength(4));
    expect(received.flat().map(({ id, error }) => [id, error.code])).toEqual([
      [null, -32700],
      [null, -32600],
      ['deep', -32600],
      ['a', -32601],
      ['b', -32602],
      [null, -32600],
    ]);
  });

  it('refuses a frame that is too large, and requests that come too fast', async () => {
    const { serverUrl } = await serve([], { server: { maxFrameBytes: 2000, maxRequestsPerSecond: 1 } });
    const agentx = await client({ serverUrl });
    const tooLarge = await failureOf(agentx.images.create({ containerId: 'a', name: 'é'.repeat(1000) }));
    expect(tooLarge).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('maxFrameBytes') });
    const raw = await rawClient(serverUrl);
    raw.socket.send(' '.repeat(2001));
    expect(await raw.closed).toBe(1009);

    const flood = await Promise.allSettled(Array.from({ length: 100 }, () => agentx.containers.list()));
    expect([flood[0].status, flood.at(-1).reason.code]).toEqual(['fulfilled', 'LIMIT_EXCEEDED']);
    await (await client({ serverUrl })).containers.list();
  });

  it('refuses the answers that would make a batch too large', async () => {
    const { serverUrl } = await serve([], { server: { maxBufferedBytes: 250_000 } });
    const raw = await rawClient(serverUrl);
    await raw.call('image.create', { containerId: 'a', systemPrompt: 'x'.repeat(100_000) });
    raw.socket.send(JSON.stringify([1, 2, 3, 4, 5].map((id) => ({ jsonrpc: '2.0', id, method: 'image.list' }))));
    await eventually(() => expect(raw.received).toHaveLength(2));
    const outcomes = raw.received[1].map(({ result, error }) => result?.records.length ?? error.data.code);
    expect(outcomes).toEqual([1, 1, 1, 'LIMIT_EXCEEDED', 'LIMIT_EXCEEDED']);
  });

  it('outlives an answer that cannot be written', async () => {
    const setup = (ctx) => void ctx.add('rpcMethods', { name: 'count', params: {}, handle: async () => 1n });
    const plugins = [{ manifest: { name: 'odd', version: '1.0.0', apiVersion: 1 }, setup }];
    const raw = await rawClient((await serve([], { plugins })).serverUrl);
    expect((await raw.call('count')).error.data.code).toBe('SERVER_FAILED');
    expect((await raw.call('ping')).result).toEqual({});
  });

  it('cuts off a client that does not read, and pages a long conversation to the others', async () => {
    const text = 'x'.repeat(1_000_000);
    const { serverUrl } = await serve(() => text, { server: { maxBufferedBytes: 4_000_000 } });
    const agentx = await client({ serverUrl });
    const { agentId, sessionId, imageId } = await newAgent(agentx);
    const slow = await rawClient(serverUrl);
    await slow.call('subscribe', { topic: sessionId });
    slow.socket.pause();
    const events = eventsOf(agentx);
    for (let turn = 0; turn < 12; turn++) await agentx.sessions.send(agentId, 'More');
    slow.socket.resume();
    expect(await slow.closed).toBe(1013);
    expect(events.text()).toHaveLength(12_000_000);
    expect(await agentx.sessions.getMessages(agentId)).toHaveLength(24);
    expect((await (await rawClient(serverUrl)).call('image.messages', { imageId })).result.next).toBe(8);
  });
});

describe('toolpack serve', () => {
  async function started(cwd, ...args) {
    const command = await launch(process.execPath, [CLI, 'serve', '--port', '0', '--trust', ...args], { cwd });
    await command.waitFor('\n');
    const [, serverUrl, token] = /(ws:\S+)\n(?:Token: (\S+))?/.exec(command.output.stdout);
    return { ...command, serverUrl, token };
  }

  it('makes up a token, asks clients before a write, drains on SIGTERM and keeps its data', async () => {
    const script = [calling('fs.write_file', { path: 'a.txt', content: 'A' }), 'Written'];
    const cwd = await folder({ 'model.ts': modelFile(script), 'toolpack.config.json': { plugins: ['./model.ts'] } });
    const { serverUrl, token, child, done } = await started(cwd);
    expect((await failureOf(client({ serverUrl }))).code).toBe('UNAUTHORISED');
    const agentx = await client({ serverUrl, headers: bearer(token) });
    const { agentId } = await newAgent(agentx);
    const asked = nextEvent(agentx, 'approval_request');
    const sent = agentx.sessions.send(agentId, 'Write');
    const { approvalId } = (await asked).data;
    child.kill('SIGTERM');
    await eventually(async () => expect(await health(serverUrl)).toBe(503));
    await Promise.all([agentx.approvals.answer(agentId, approvalId, true), sent]);
    expect((await done).code).toBe(0);
    expect(await readFile(join(cwd, '.toolpack/workspaces/app/a.txt'), 'utf8')).toBe('A');

    const again = await started(cwd, '--no-auth');
    expect(again.token).toBeUndefined();
    expect(lines(await (await client({ serverUrl: again.serverUrl })).sessions.getMessages(agentId)).at(-1)).toBe(
      'assistant: Written',
    );
  });

  it('refuses to be anonymous beyond loopback, or over the tokens of its config', async () => {
    const cwd = await folder({ 'model.ts': modelFile([]), 'tokens.json': { server: { tokens } } });
    for (const args of [
      ['--host', '0.0.0.0'],
      ['--config', 'tokens.json'],
    ]) {
      const { code, stderr } = await toolpack(
        ['serve', '--port', '0', '--trust', '--no-auth', '-p', './model.ts', ...args],
        { cwd },
      );
      expect([code, stderr]).toEqual([2, expect.stringContaining('server.tokens')]);
    }
  });
});

it.each(['agents', 'sessions'])('keeps its clients and their turns through a reload of %s', async (name) => {
  const reply = gate();
  const script = [calling('reload'), () => reply.then(() => 'First'), 'Second'];
  const customTools = [tool('reload', (_args, { run }) => run.use('kernel').plugins.reload(name))];
  const { serverUrl } = await serve(script, { customTools, dataPath: 'agents.db' });
  const agentx = await client({ serverUrl });
  const { agentId } = await newAgent(agentx);
  const reloaded = nextEvent(agentx, 'tool_result');
  const first = agentx.sessions.send(agentId, 'One');
  expect((await reloaded).data.isError).toBe(false);
  const second = agentx.sessions.send(agentId, 'Two');
  await agentx.containers.list();
  reply.open();
  await Promise.all([first, second]);
  expect(lines(await agentx.sessions.getMessages(agentId)).slice(3)).toEqual([
    'assistant: First',
    'user: Two',
    'assistant: Second',
  ]);
});
