import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { describeWith } from '../network/services.js';
import { afterTest, eventually, failureOf, folder, gate, plugin, writeFiles } from '../support/runtime.js';
import { newDatabase } from './postgres.js';
import { client, eventsOf, MODES, newAgent, rawClient, serve } from './support.js';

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

describeWith('TOOLPACK_TEST_POSTGRES_URL')('with a locked table in PostgreSQL', () => {
  it('still answers other reads, and says so at /health', async () => {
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
