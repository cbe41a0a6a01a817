import { once } from 'node:events';
import { Server } from 'node:http';
import { join } from 'node:path';
import { expect, it, jest } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { createServer } from 'toolpack-runtime/agents';
import { describeWith } from '../network/services.js';
import { afterTest, eventually, failureOf, folder, gate, plugin, tapping, writeFiles } from '../support/runtime.js';
import { newDatabase } from './postgres.js';
import { client, eventsOf, isolated, MODES, newAgent, rawClient, serve } from './support.js';

const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const tokens = (...names) => ({ server: { tokens: names.map((token) => ({ token, containers: '*' })) } });

it('reads no large frame of a stranger, and no frame with millions of values', async () => {
  const { serverUrl } = await serve([], tokens('known'));
  const nested = '['.repeat(1e6) + ']'.repeat(1e6);
  const stranger = await rawClient(serverUrl);
  stranger.socket.send(nested);
  expect([await stranger.closed, stranger.received]).toEqual([4401, []]);

  const known = await rawClient(serverUrl, bearer('known'));
  known.socket.send(nested);
  known.socket.send(JSON.stringify({ id: 'text', method: 'container.get', params: { containerId: `\\"${nested}` } }));
  expect((await known.answerTo('text')).error?.message ?? '').not.toMatch('values');
  expect(known.received[0].error.message).toBe('A frame holds at most 150000 values.');
});

it('stops reading from a stranger in the middle of a frame', async () => {
  const server = new Server();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close());
  const accepted = once(server, 'connection');
  const agents = await createServer((await isolated([], { server, authenticate: () => null })).config);
  afterTest(() => agents.close());
  const stranger = await rawClient(`ws://127.0.0.1:${server.address().port}/ws`);
  stranger.socket.send(Buffer.alloc(8e6));
  expect(await stranger.closed).toBe(4401);
  expect((await accepted)[0].bytesRead).toBeLessThan(2e6);
});

it('has plugins load what they need before it takes a client', async () => {
  const order = [];
  const loading = tapping('serverStart', () => new Promise(setImmediate).then(() => void order.push('loaded')));
  await serve([], { plugins: [loading], tools: true, mcpServers: { unused: { command: 'false' } } });
  expect(order).toEqual(['loaded']);
});

it('ends the sockets of a token that the config no longer has, and no others', async () => {
  const cwd = await folder({ 'toolpack.config.json': tokens('old', 'kept') });
  const { serverUrl } = await serve([], { cwd, watch: true });
  const [old, kept] = await Promise.all(['old', 'kept'].map((token) => rawClient(serverUrl, bearer(token))));
  await Promise.all([old.call('ping'), kept.call('ping')]);
  await writeFiles(cwd, { 'toolpack.config.json': tokens('kept') });
  expect(await old.closed).toBe(4401);
  expect((await kept.call('ping')).result).toEqual({});
});

it('asks authenticate again every reauthenticateMs', async () => {
  let grant = { containers: '*' };
  const { serverUrl } = await serve([], { authenticate: () => grant, server: { reauthenticateMs: 10 } });
  const { call, closed } = await rawClient(serverUrl);
  expect((await call('ping')).result).toEqual({});
  grant = null;
  expect(await closed).toBe(4401);
});

it('limits the agents and the turns of each container', async () => {
  const [begun, go] = [gate(), gate()];
  const holding = plugin('holding', (ctx) =>
    ctx.tap('runPrepare', async (settings) => {
      if (settings.system !== 'Slow') return;
      begun.open();
      await go;
    }),
  );
  const options = { agents: { maxAgents: 2, maxTurns: 1 }, plugins: [holding] };
  const { agentx } = await MODES.remote(['A', 'B', 'C'], options);
  const [slow, second] = [await newAgent(agentx, { systemPrompt: 'Slow' }), await newAgent(agentx)];
  expect((await failureOf(newAgent(agentx))).message).toMatch('agents.maxAgents');

  const first = agentx.sessions.send(slow.agentId, 'Go');
  await begun;
  expect((await failureOf(agentx.sessions.send(second.agentId, 'Go'))).message).toMatch('agents.maxTurns');
  await agentx.sessions.send((await newAgent(agentx, { containerId: 'other' })).agentId, 'Go');
  go.open();
  await first;
  await agentx.sessions.send(second.agentId, 'Go');
  await agentx.agents.destroy(slow.agentId);
  await newAgent(agentx);
});

async function withFile(script, options) {
  const cwd = await folder();
  const { serverUrl } = await serve(script, { cwd, dataPath: 'agents.db', ...options });
  const other = new Sqlite(join(cwd, 'agents.db'));
  afterTest(() => other.close());
  return { other, serverUrl, agentx: await client({ serverUrl }) };
}

it('answers reads while another program holds the write lock, and writes afterwards', async () => {
  const { other, agentx, serverUrl } = await withFile(['Hello']);
  const { agentId } = await newAgent(agentx);
  const reader = await rawClient(serverUrl);
  other.exec('BEGIN IMMEDIATE');
  const sent = agentx.sessions.send(agentId, 'Hi');
  for (let read = 0; read < 5; read++) expect((await reader.call('agent.list', {})).result.agents).toHaveLength(1);
  other.exec('COMMIT');
  await sent;
  expect(await agentx.sessions.getMessages(agentId)).toHaveLength(2);
});

it('tells watchers when a turn cannot be stored', async () => {
  const { other, agentx } = await withFile(['Unstorable']);
  const { agentId } = await newAgent(agentx);
  const events = eventsOf(agentx);
  other.exec(`CREATE TRIGGER full BEFORE INSERT ON records WHEN new.body LIKE '%Unstorable%'
    BEGIN SELECT raise(ABORT, 'database or disk is full'); END`);
  await failureOf(agentx.sessions.send(agentId, 'Hi'));
  await eventually(() => expect(events.ofType('turn_response')).toMatchObject([{ status: 'failed' }]));
  expect(events.ofType('error')).toMatchObject([{ errorCode: 'STORE_UNAVAILABLE' }]);
});

it("reads no more of the log for a driver's tenth turn than for its second", async () => {
  const createDriver = () => ({
    async *receive() {
      yield { type: 'text_delta', timestamp: 1, data: { text: 'Hello' } };
    },
  });
  let read;
  const spying = plugin('spying', (ctx) => void (read = jest.spyOn(ctx.use('store'), 'read')), {
    requires: { sessions: '*' },
  });
  const { agentx } = await MODES.local(undefined, { createDriver, plugins: [spying] });
  const { agentId } = await newAgent(agentx);
  const counts = [];
  while (counts.length < 10) {
    read.mockClear();
    await agentx.sessions.send(agentId, 'Hi');
    counts.push((await Promise.all(read.mock.results.map(({ value }) => value))).flat().length);
  }
  expect(counts[1]).toBeGreaterThan(0);
  expect(counts[9]).toBe(counts[1]);
});

describeWith('TOOLPACK_TEST_POSTGRES_URL')('on PostgreSQL', () => {
  it('lists 30 images, and follows them, with a handful of statements', async () => {
    const { serverUrl } = await serve(['One', 'Two'], { dataPath: await newDatabase() });
    const [maker, reader] = [await client({ serverUrl }), await client({ serverUrl })];
    const agents = await Promise.all(Array.from({ length: 30 }, () => newAgent(maker)));
    await maker.sessions.send(agents[3].agentId, 'Hi');
    const events = eventsOf(reader);
    const query = jest.spyOn(pg.Client.prototype, 'query');
    afterTest(() => query.mockRestore());
    expect((await reader.images.list()).records).toHaveLength(30);
    expect(query.mock.calls.length).toBeLessThan(10);
    await maker.sessions.send(agents[7].agentId, 'Hi');
    await eventually(() => expect(events.text()).toBe('Two'));
  });

  it('still answers other reads while a table is locked, and says so at /health', async () => {
    const dataPath = await newDatabase();
    const { serverUrl } = await serve(new Array(12).fill('Hello'), { dataPath });
    const health = async () => (await fetch(`${serverUrl.replace('ws', 'http')}/health`)).status;
    const clients = await Promise.all(Array.from({ length: 12 }, () => client({ serverUrl })));
    const agents = await Promise.all(clients.map((agentx) => newAgent(agentx)));
    const other = new pg.Client(dataPath);
    await other.connect();
    afterTest(() => other.end());

    await other.query('BEGIN; LOCK toolpack.records IN EXCLUSIVE MODE');
    const sent = Promise.all(clients.map((agentx, index) => agentx.sessions.send(agents[index].agentId, 'Hi')));
    await eventually(async () => expect(await health()).toBe(503));
    expect((await (await rawClient(serverUrl)).call('agent.list', {})).result.agents).toHaveLength(12);
    await other.query('COMMIT');
    await sent;
    expect(await health()).toBe(200);
  });
});
