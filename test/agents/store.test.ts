import { randomUUID } from 'node:crypto';
import { copyFile, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { openStore } from '../../plugins/agents/sessions/open.js';
import { Database } from '../../plugins/agents/sessions/postgres/database.js';
import { describeWith } from '../network/services.js';
import { toolpack } from '../support/command.js';
import { afterTest, eventually, failureOf, folder } from '../support/runtime.js';
import { notesIn, openDesk } from './desk.js';
import { behindPgBouncer, newDatabase, sql } from './postgres.js';
import { agentsSuite } from './suite.js';
import { INTERRUPTED, lines, MODES, newAgent, nextEvent, rawClient, serve } from './support.js';

async function open(location) {
  const store = await openStore(location, { cwd: '.', replayBytes: 1e7, warn: () => {} });
  afterTest(() => store.close());
  return store;
}

const image = (id, containerId = 'a') => ({ record: { imageId: id, sessionId: `of ${id}`, containerId } });
const note = (text) => ({ type: 'queued', turnId: text, at: 1 });
const event = (text, position) => ({ type: 'text_delta', data: { text }, position });

async function all(store, sessionId) {
  const records = [];
  for (let page; (page = await store.read(sessionId, records.length)).length > 0; ) records.push(...page);
  return records;
}

function storeSuite(newLocation) {
  it('keeps containers and images in order, and any text exactly', async () => {
    const location = await newLocation();
    const store = await open(location);
    const odd = { ...image("x'; --", 'B'), driverSessionId: '\0\ud800😀' };
    for (const each of [image('z', 'b'), odd, image('z', 'b')]) await store.addImage(each);
    await Promise.all(
      [1, 2, 3].map(() =>
        store.updateImage('z', (old) => ({ ...old, count: (old.count ?? 0) + 1, agent: { agentId: 'it' } })),
      ),
    );
    expect(await store.updateImage('none', (old) => old)).toBeUndefined();

    const again = await open(location);
    expect([await again.containers(), await again.containers(['B', 'c']), await again.containers([])]).toEqual([
      ['b', 'B'],
      ['B'],
      [],
    ]);
    expect(await again.images({ containerIds: ['B'] })).toEqual([odd]);
    expect(await again.images({ agentId: 'it', sessionId: 'of z' })).toMatchObject([{ count: 3 }]);
    expect(await again.images({ agentId: 'it', containerIds: ['B'] })).toEqual([]);
  });

  it('reads a long log in pages, and deletes it with its image', async () => {
    const store = await open(await newLocation());
    await store.addImage(image('i'));
    const records = Array.from({ length: 450 }, (_, index) => ({ ...note(`${index}\0`), padding: 'x'.repeat(10_000) }));
    await store.write('of i', { records: records.slice(0, 400) });
    await Promise.all(records.slice(400).map((record) => store.write('of i', { records: [record] })));
    expect((await store.read('of i', 0)).length).toBeLessThan(450);
    const stored = await all(store, 'of i');
    expect([stored.slice(0, 400), new Set(stored)]).toEqual([records.slice(0, 400), new Set(records)]);
    await store.deleteImage('i');
    expect((await failureOf(store.write('of i', { records: [note('late')] }))).code).toBe('NOT_FOUND');
    await store.addImage(image('i'));
    expect(await store.read('of i', 0)).toEqual([]);
  });

  it('shuts out every writer but the last, and an attempt of a lower rank', async () => {
    const location = await newLocation();
    const [one, two] = [await open(location), await open(location)];
    await one.addImage(image('i'));
    const [old, current] = [await one.claim('of i'), await two.claim('of i')];
    const refused = one.write('of i', { records: [note('old')], events: [event('old', 0)] }, old);
    expect((await failureOf(refused)).code).toBe('TURN_SUPERSEDED');
    await two.write('of i', { records: [note('new')] }, current);
    const ranked = await two.claim('of i', 2e12);
    expect((await failureOf(one.claim('of i', 1e12))).code).toBe('TURN_SUPERSEDED');
    await two.write('of i', { records: [note('ranked')] }, ranked);
    expect([await all(one, 'of i'), await one.feed.since('of i', 0)]).toEqual([
      [note('new'), note('ranked')],
      { seq: 0, events: [] },
    ]);
  });

  it('numbers events, replays them from a cursor, and says when it cannot', async () => {
    const store = await open(await newLocation());
    await store.addImage(image('i'));
    const writer = await store.claim('of i');
    const follow = async (after) => {
      const heard = [];
      const follower = {
        next: ({ seq, data }) => heard.push(`${seq}${data.text}`),
        skipTo: (seq) => heard.push(`skip to ${seq}`),
      };
      return { heard, ...(await store.feed.follow('of i', after, follower)) };
    };
    let wakes = 0;
    store.watch('of i', () => wakes++);
    await store.write('of i', { events: [event('a', 0), event('b', 1)] }, writer);
    const followers = await Promise.all([undefined, 1, -1, 9].map(follow));
    await store.write('of i', { records: [note('own')], events: [event('c', 1)] }, writer);
    await store.feed.catchUp('of i');
    followers[0].stop();
    await store.write('of i', { records: [note('command')], events: [event('d')] });
    await eventually(() => expect([wakes, followers[1].heard]).toEqual([1, ['2b', '3c', '4d']]));
    expect([followers[0].seq, followers[0].heard]).toEqual([2, ['3c']]);
    for (const { heard } of followers.slice(2)) expect(heard).toEqual(['skip to 2', '3c', '4d']);
    expect(await store.feed.since('of i', 1)).toMatchObject({ seq: 4, events: [{ seq: 2 }, { seq: 3 }] });
  });
}

/** Format 1 is the first release's file: a finished turn, a failed one, and one that a kill cut short. */
async function savedDatabase(format = 1) {
  const file = join(await folder(), 'agents.db');
  await copyFile(`test/agents/format-${format}.db`, file);
  return file;
}

async function expectSavedAgent(dataPath) {
  const { agentx, model } = await MODES.local(['Welcome back'], { dataPath });
  expect((await agentx.images.list('shop')).records).toMatchObject([{ name: 'Clerk', customData: { till: 3 } }]);
  await agentx.sessions.send('clerk', 'Hello again');
  expect(lines(await agentx.sessions.getMessages('clerk'))).toEqual([
    'user: Count the stock <image>',
    'assistant: <thinking> Counting. <count>',
    'count -> 7 crates',
    'assistant: There are 7.',
    'user: And the till?',
    'error: "claude" answered 529: Overloaded',
    'user: Lock up',
    'assistant: <lock> <count>',
    INTERRUPTED,
    'count -> 7 crates',
    'user: Hello again',
    'assistant: Welcome back',
  ]);
  expect(model.requests[0].system).toContain('You keep the shop.');
  expect(model.requests[0].entries[1].content[0].opaque).toBeDefined();
}

/** Format 2: a file, a handoff, a declined question and an open one. It was saved with the clock a century ahead. */
async function expectSavedDesk(dataPath) {
  const cwd = await folder();
  const agentx = await openDesk(cwd, dataPath, { context: { pool: new Map() } });
  const [open] = await agentx.approvals.list('desk');
  expect(open).toMatchObject({ toolName: 'refund', input: { amount: 120 } });
  const ended = nextEvent(agentx, 'turn_response');
  await agentx.approvals.answer('desk', open.approvalId, true);
  await ended;
  const messages = await agentx.sessions.getMessages('desk');
  expect(lines(messages)).toEqual([
    ...['user: See the bill <file>', 'assistant: <handoff>', expect.stringMatching(/^handoff -> Handed over/)],
    ...['assistant: <refund>', expect.stringMatching(/^refund -> .* denied/)],
    ...['user: Refund me', 'assistant: <book> <refund> <mail>'],
    ...['book -> book done', 'refund -> refund done', 'mail -> mail done', 'assistant: billing here'],
  ]);
  expect(messages[0].content[1]).toMatchObject({ data: btoa('Total 900'), filename: 'bill.txt' });
  expect(notesIn(cwd)).toEqual(['ran refund', 'ran mail', '']);
}

/** Format 3: a script's calls, a summary that was asked for, a bookmark and stored state. */
async function expectSavedSummary(dataPath) {
  const { agentx, model } = await MODES.local(['Welcome back'], { dataPath, tools: true, plugins: ['coding-prompt'] });
  await agentx.sessions.send('clerk', 'Hello again');
  const messages = await agentx.sessions.getMessages('clerk');
  expect(lines(messages)).toEqual([
    ...['user: Count the stock', 'assistant: <code.run>', 'code.run -> 7 crates', 'assistant: There are 7.'],
    ...['user: Order more', 'assistant: Ordered.', 'user: /compact the count'],
    ...['user: Hello again', 'assistant: Welcome back'],
  ]);
  expect(messages[2].innerCalls).toEqual([{ name: 'count', gist: '{}', isError: false }]);
  const [{ system, entries }] = model.requests;
  expect(system).toContain('Files in the project: stock.txt');
  expect(entries.map(({ content }) => content[0].text)).toEqual([
    'Order more',
    expect.stringMatching(/We have 7 crates\.$/),
    'Ordered.',
    'Hello again',
  ]);
}

/** Format 4: attempts, a wait, a steering message, an exit code, a retry, a shortfall and an undo. */
async function expectSavedTimeline(dataPath) {
  const { agentx, model } = await MODES.local(['Welcome back'], { dataPath });
  const turns = await agentx.sessions.getTimeline('clerk');
  expect(turns).toMatchObject([{ error: 'Down' }, { shortfall: 'max_tokens' }, { request: '/undo', spans: [] }]);
  expect(turns[0].spans.map(({ ending, exitCode, name }) => ending ?? exitCode ?? name)).toEqual([
    'error',
    'retry',
    'tool_calls',
    3,
    'error',
  ]);
  await agentx.sessions.send('clerk', 'Hello again');
  expect(lines(await agentx.sessions.getMessages('clerk'))).toEqual([
    ...['user: Count the stock', 'assistant: <count>', 'count -> No ledger', 'user: Only the crates', 'error: Down'],
    ...['user: Try again.', 'assistant: There are', 'user: /undo', expect.stringContaining('stock.txt')],
    ...['user: Hello again', 'assistant: Welcome back'],
  ]);
  expect(model.requests[0].entries.map(({ role }) => role).join(' ')).toBe(
    'user assistant tool user assistant user user',
  );
}

describe('the SQLite store', () => {
  storeSuite(async () => join(await folder(), 'agents.db'));

  it('opens a file of format 1 whole', async () => expectSavedAgent(await savedDatabase()));

  it('opens a file of format 2 whole', async () => expectSavedDesk(await savedDatabase(2)));

  it('opens a file of format 3 whole', async () => expectSavedSummary(await savedDatabase(3)));

  it('opens a file of format 4 whole', async () => expectSavedTimeline(await savedDatabase(4)));

  it('gives the turns of an older format a timeline from their replies', async () => {
    const { agentx } = await MODES.local([], { dataPath: await savedDatabase(3) });
    const timelines = await agentx.sessions.getTimeline('clerk');
    expect(timelines.map(({ usage }) => usage)).toEqual(
      (await agentx.sessions.getTurns('clerk')).map(({ usage }) => usage),
    );
    expect(timelines[0].spans.map(({ kind }) => kind).sort()).toEqual(['model', 'model', 'tool']);
  });

  it('makes a private file, in a folder that is given or missing', async () => {
    const cwd = await folder();
    for (const [dataPath, file] of [
      ['.', 'agentx.db'],
      ['data/', 'data/agentx.db'],
      ['new/my.db', 'new/my.db'],
    ]) {
      await newAgent((await MODES.local([], { cwd, dataPath })).agentx);
      expect((await stat(join(cwd, file))).mode & 0o777).toBe(0o600);
    }
  });

  it('waits for another process that is making the same file', async () => {
    const file = join(await folder(), 'agents.db');
    const other = new Sqlite(file).exec('BEGIN IMMEDIATE');
    setTimeout(() => other.close(), 300);
    expect(await (await open(file)).containers()).toEqual([]);
  });

  const altered = (change) => (file) => {
    const database = new Sqlite(file);
    database.exec(change).close();
  };
  const rewritten = (change) => async (file) => writeFile(file, change(await readFile(file)));
  it.each([
    ['newer than', altered('PRAGMA user_version = 99')],
    ["another program's", altered('PRAGMA application_id = 0; PRAGMA user_version = 0')],
    ['damaged', rewritten((bytes) => bytes.fill(0xff, bytes.length - 4096))],
    ['damaged', rewritten((bytes) => bytes.subarray(0, bytes.length / 2))],
    ['no database', rewritten(() => 'Shopping list\n'.repeat(20))],
  ])('refuses a file that is %s, and leaves it as it is', async (problem, spoil) => {
    const dataPath = await savedDatabase();
    await spoil(dataPath);
    const before = await readFile(dataPath);
    expect((await failureOf(MODES.local([], { dataPath }))).message).toContain(problem);
    expect([before.equals(await readFile(dataPath)), await readdir(join(dataPath, '..'))]).toEqual([
      true,
      ['agents.db'],
    ]);
  });
});

describeWith('TOOLPACK_TEST_POSTGRES_URL')('the PostgreSQL store', () => {
  storeSuite(newDatabase);

  describe('under agents', () =>
    agentsSuite(async (script, options, clientOptions) =>
      MODES.remote(script, { ...options, dataPath: await newDatabase() }, clientOptions),
    ));

  // Dumped from a cluster: a finished turn, an approved call, a failure, and a turn whose worker was killed.
  it('opens a dump of format 1 whole', async () => {
    const dataPath = await newDatabase();
    await sql(dataPath, await readFile('test/agents/format-1.sql', 'utf8'));
    const { agentx, model } = await MODES.local(['Welcome back'], { dataPath });
    expect((await agentx.images.list('shop')).records).toMatchObject([{ name: 'Clerk', customData: { till: 3 } }]);
    await agentx.sessions.send('clerk', 'Hello again');
    expect(lines(await agentx.sessions.getMessages('clerk'))).toEqual([
      ...['user: Count the stock', 'assistant: <thinking> <count>', 'count -> 7 crates', 'assistant: There are 7.'],
      ...['user: Order more 📦', 'assistant: <order>', 'order -> Ordered', 'assistant: Ordered 3.'],
      ...['user: And the till?', 'error: Overloaded'],
      ...[
        'user: Lock up',
        'assistant: <lock> <count>',
        INTERRUPTED,
        'count -> 7 crates',
        'assistant: Locked, I think.',
      ],
      ...['user: Hello again', 'assistant: Welcome back'],
    ]);
    expect(model.requests[0].system).toContain('You keep the shop.');
    expect(model.requests[0].entries).toHaveLength(15);
  });

  it('opens a dump of format 2 whole', async () => {
    const dataPath = await newDatabase();
    await sql(dataPath, await readFile('test/agents/format-2.sql', 'utf8'));
    await expectSavedDesk(dataPath);
  });

  it('opens a dump of format 3 whole', async () => {
    const dataPath = await newDatabase();
    await sql(dataPath, await readFile('test/agents/format-3.sql', 'utf8'));
    await expectSavedSummary(dataPath);
  });

  it('opens a dump of format 4 whole', async () => {
    const dataPath = await newDatabase();
    await sql(dataPath, await readFile('test/agents/format-4.sql', 'utf8'));
    await expectSavedTimeline(dataPath);
  });

  it('keeps an open question in a copy of a SQLite store', async () => {
    const url = await newDatabase();
    await toolpack(['copy-store', await savedDatabase(2), url]);
    await expectSavedDesk(url);
  });

  it('loses no event of a client that subscribes again and again', async () => {
    const dataPath = await newDatabase();
    const [store, { serverUrl }] = [await open(dataPath), await serve([], { dataPath })];
    await store.addImage(image('i'));
    const raw = await rawClient(serverUrl);
    await raw.call('subscribe', { topic: 'of i' });
    for (let count = 0; count < 50; count++) {
      const written = store.write('of i', { events: [event('a')] });
      raw.socket.send(JSON.stringify({ method: 'subscribe', params: { topic: 'of i' } }));
      await written;
    }
    await eventually(() => expect(raw.received.filter(({ method }) => method)).toHaveLength(50));
  });

  it.each(['sslmode=verify-full', 'ssl-mode=REQUIRED', 'sslMode=require', 'requiressl=1'])(
    'does not log in without TLS when its URL has %s',
    async (query) => {
      await expect(open(`${await newDatabase()}?${query}`)).rejects.toThrow('does not support SSL');
    },
  );

  it('is made once by nodes that start together, and refuses a newer format', async () => {
    const url = await newDatabase();
    const stores = await Promise.all(Array.from({ length: 6 }, () => open(url)));
    expect(new Set(stores.map(({ feed }) => feed.id)).size).toBe(1);
    await sql(url, 'UPDATE toolpack.format SET version = 99');
    expect((await failureOf(open(url))).message).toContain('format 99 is newer');
    expect((await sql(url, 'SELECT version FROM toolpack.format')).rows).toEqual([{ version: 99 }]);
  });

  it('takes a copy of a SQLite store, any number of times', async () => {
    const [file, url] = [await savedDatabase(), await newDatabase()];
    const copy = (from) => toolpack(['copy-store', from, url]);
    expect((await copy(file)).stdout).toMatch(/all 1 images .* [1-9]\d* records were added/);
    expect((await copy(file)).stdout).toContain(' 0 records');
    await expectSavedAgent(url);
    await expectSavedAgent(file);
    expect((await copy(file)).stderr).toContain('has gone on differently');
    expect((await copy(`${file}${randomUUID()}`)).stderr).toContain('There is no file');
  });
});

describeWith('TOOLPACK_TEST_PGBOUNCER')('the PostgreSQL store behind PgBouncer', () => {
  storeSuite(async () => behindPgBouncer(await newDatabase()));

  it('still limits how long a transaction may stand idle', async () => {
    const database = new Database(await behindPgBouncer(await newDatabase()));
    afterTest(() => database.close());
    expect(await database.transaction((query) => query('SHOW idle_in_transaction_session_timeout'))).toEqual([
      { idle_in_transaction_session_timeout: '5s' },
    ]);
  });
});
