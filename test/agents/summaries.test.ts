import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { textOf } from 'toolpack-runtime/plugin';
import { scripted } from 'toolpack-runtime/testing';
import { calling, folder, tool } from '../support/runtime.js';
import { client, isolated, lines, newAgent } from './support.js';

const isSummary = ({ entries }) => textOf(entries[0]).includes('<events>');
const said = (n) => `turn ${n} ${'word '.repeat(60)}`;
const turnsIn = (requests) => JSON.stringify(requests.map(({ entries }) => entries)).match(/turn \d+/g) ?? [];
const endingOf = (turn) =>
  turn.then(
    () => 'answered',
    (error) => error.code,
  );

/** A new process on the store in `cwd`. */
async function open(cwd, { contextWindow, reply = () => 'ok', plugins = [], ...options } = {}) {
  const answer = (request) =>
    isSummary(request) ? { text: 'Notes', usage: { inputTokens: 1000, outputTokens: 1 } } : reply(request);
  const model = scripted(answer, { contextWindow: () => contextWindow });
  const { config } = await isolated(undefined, {
    cwd,
    dataPath: 'agents.db',
    plugins: [model, ...plugins],
    ...options,
  });
  return { model, agentx: await client(config) };
}

async function grown(turns, options) {
  const cwd = await folder({ 'a.txt': '' });
  const { agentx, model } = await open(cwd, options);
  const { agentId } = await newAgent(agentx);
  for (let n = 0; n < turns; n++) await agentx.sessions.send(agentId, said(n));
  const messages = await agentx.sessions.getMessages(agentId);
  await agentx.dispose();
  return { cwd, agentId, model, messages };
}

describe('a summary', () => {
  it('outlives a restart, while clients still get every message and turn', async () => {
    const { cwd, agentId, model: before, messages } = await grown(60, { contextWindow: 3000 });
    expect(before.requests.filter(isSummary).length).toBeGreaterThan(2);
    const { agentx, model } = await open(cwd, { contextWindow: 30_000 });
    const presentation = await agentx.presentations.create(agentId);
    await agentx.sessions.send(agentId, 'hi');
    const last = before.requests.at(-1).entries;
    expect(model.requests.map(({ entries }) => entries.slice(0, -2))).toEqual([last]);
    expect((await agentx.sessions.getMessages(agentId)).slice(0, -2)).toEqual(messages);
    expect(await agentx.sessions.getTurns(agentId)).toHaveLength(61);
    expect(presentation.getState().conversations).toHaveLength(122);
  });

  it('spares reading the log before it', async () => {
    const { cwd, agentId } = await grown(60, { contextWindow: 3000 });
    new Sqlite(join(cwd, 'agents.db')).exec("UPDATE records SET body = 'unreadable' WHERE seq < 100").close();
    const { agentx, model } = await open(cwd);
    await agentx.sessions.send(agentId, 'hi');
    expect(turnsIn(model.requests).at(-1)).toBe('turn 59');
  });

  it('is stored a piece at a time, so that a budget which stops every message still lets it end', async () => {
    const { cwd, agentId } = await grown(100);
    const [endings, pieces] = [[], []];
    while (endings.length < 20 && endings.at(-1) !== 'answered') {
      const { agentx, model } = await open(cwd, { contextWindow: 3000, budget: { tokens: 1500 } });
      endings.push(await endingOf(agentx.sessions.send(agentId, 'hi')));
      pieces.push(...model.requests);
      await agentx.dispose();
    }
    expect([endings[1], endings.at(-1)]).toEqual(['BUDGET_EXCEEDED', 'answered']);
    expect(turnsIn(pieces)).toEqual(Array.from({ length: 100 }, (_, n) => `turn ${n}`));
  });

  const pages = Array.from({ length: 20 }, (_, n) => `page ${n} ${'lorem '.repeat(300)}`);
  const larger = {
    round: ['Go', { calls: pages.map((_, n) => ({ name: 'page', arguments: { n } })) }, 'ok'],
    'first message': [pages.join(''), 'ok'],
  };

  it.each([
    ['round', 'restarts'],
    ['round', 'goes on'],
    ['first message', 'restarts'],
    ['first message', 'goes on'],
  ])('of a %s that takes many pieces is stored piece by piece too, when the process %s', async (what, how) => {
    const [cwd, [message, ...replies]] = [await folder(), larger[what]];
    const before = await open(cwd, { reply: () => replies.shift(), customTools: [tool('page', ({ n }) => pages[n])] });
    const { agentId } = await newAgent(before.agentx);
    await before.agentx.sessions.send(agentId, message);

    const [opened, endings] = [[], []];
    while (endings.length < 12 && endings.at(-1) !== 'answered') {
      if (how === 'restarts' || opened.length === 0)
        opened.push(await open(cwd, { contextWindow: 3000, budget: { tokens: 2500 } }));
      endings.push(await endingOf(opened.at(-1).agentx.sessions.send(agentId, 'hi')));
    }
    const requests = opened.flatMap(({ model }) => model.requests);
    const events = requests.filter(isSummary).map(({ entries }) => /<events>\n(.*)\n/s.exec(textOf(entries[0]))[1]);
    expect([endings[1], endings.at(-1)]).toEqual(['BUDGET_EXCEEDED', 'answered']);
    expect(events.join('').match(/page \d+ (lorem )+/g)).toEqual(pages);
    expect(textOf(requests.at(-1).entries[0])).toMatch(/\]\nNotes$/);
  });

  it('of a first turn is sent once, however many turns follow', async () => {
    const { agentx, model } = await open(await folder());
    const { agentId } = await newAgent(agentx);
    await agentx.sessions.send(agentId, 'one');
    await agentx.sessions.compact(agentId);
    for (const message of ['two', 'three']) await agentx.sessions.send(agentId, message);
    const notes = expect.stringMatching(/Notes$/);
    expect(model.requests.at(-1).entries.map(textOf)).toEqual(['one', notes, 'ok', 'two', 'ok', 'three']);
  });

  it('is stored when the server gives every call the same id', async () => {
    const reply = ({ entries }) =>
      entries.at(-1).role === 'user' ? { calls: [{ id: 'call_0', name: 'echo' }] } : 'ok';
    const options = { contextWindow: 3000, reply, customTools: [tool('echo', () => 'lorem '.repeat(100))] };
    const { cwd, agentId, model: before } = await grown(30, options);
    const { agentx, model } = await open(cwd, { ...options, contextWindow: 30_000 });
    await agentx.sessions.send(agentId, 'hi');
    expect(before.requests.some(isSummary)).toBe(true);
    expect(model.requests[0].entries.slice(0, -2)).toEqual(before.requests.at(-1).entries);
  });

  it('made in the middle of a turn keeps the task, the found tools and the start, and every result can be read', async () => {
    let round = 0;
    const reply = () => {
      if (++round === 1) return calling('tool.search', { query: 'git commit' });
      return round < 40 ? { calls: [{ id: `c${round}`, name: 'page', arguments: { n: round } }] } : 'Done';
    };
    const options = {
      plugins: ['results', 'coding-prompt'],
      tools: { enabled: true, show: 'core' },
      customTools: [tool('page', ({ n }) => `page ${n} ${'lorem '.repeat(400)}`)],
    };
    const { cwd, agentId, model: before } = await grown(1, { ...options, contextWindow: 12_000, reply });
    await writeFile(join(cwd, 'b.txt'), '');
    const replies = [calling('result.read', { id: 'c2' }), 'ok'];
    const { agentx, model } = await open(cwd, { ...options, reply: () => replies.shift() });
    await agentx.sessions.send(agentId, 'What was on page 2?');
    const last = before.requests.findLast((request) => !isSummary(request) && request.tools.length > 0);
    const [first, second] = model.requests;
    const startOf = ({ system, tools, entries }) => [
      system,
      tools.map(({ name }) => name),
      entries.slice(0, last.entries.length),
    ];
    expect(startOf(first)).toEqual(startOf(last));
    expect([textOf(first.entries[0]), textOf(first.entries[1])]).toEqual([said(0), expect.stringMatching(/Notes$/)]);
    expect([startOf(first)[1].includes('git.commit'), second.entries.at(-1).content]).toEqual([
      true,
      expect.stringMatching(/^page 2 lorem/),
    ]);
  });

  it("of a sub-agent's conversation leaves the agent's alone", async () => {
    let pages = 0;
    const reply = ({ system, entries }) => {
      if (system.includes('sub-agent')) return pages++ < 20 ? calling('page', { pages }) : 'Report';
      return entries.length === 1 ? calling('Task', { description: 'Read', prompt: 'Read it all' }) : 'ok';
    };
    const options = { plugins: ['task-tools'], customTools: [tool('page', () => 'lorem '.repeat(200))], reply };
    const { model } = await grown(2, { ...options, contextWindow: 4000 });
    expect(model.requests.some(isSummary)).toBe(true);
    expect(model.requests.at(-1).entries.map(textOf)).toEqual([said(0), '', 'Report', 'ok', said(1)]);
  });

  it('can be asked for, in a turn that the model never hears of', async () => {
    const { cwd, agentId } = await grown(3);
    const asking = await open(cwd);
    await asking.agentx.sessions.compact(agentId, 'the figures');
    expect(asking.model.requests).toMatchObject([{ system: expect.stringContaining('the figures') }]);
    await asking.agentx.dispose();
    const { agentx, model } = await open(cwd);
    await agentx.sessions.send(agentId, 'hi');
    expect(model.requests[0].entries.map(textOf)).toEqual([said(2), expect.stringMatching(/Notes$/), 'ok', 'hi']);
    expect(lines(await agentx.sessions.getMessages(agentId)).slice(6)).toEqual([
      'user: /compact the figures',
      'user: hi',
      'assistant: ok',
    ]);
  });
});

it("shows a script's calls under it, and stores them", async () => {
  const code = 'await tools.echo({ n: 1 }); await tools.nothing().catch(() => {})';
  const reply = ({ entries }) => (entries.length === 1 ? calling('code.run', { code }) : 'ok');
  const { cwd, agentId } = await grown(1, { plugins: ['code-mode'], customTools: [tool('echo')], reply });
  const presentation = await (await open(cwd)).agentx.presentations.create(agentId);
  expect(presentation.getState().conversations[1].blocks[0].innerCalls).toEqual([
    { name: 'echo', gist: '{"n":1}', isError: false },
    { name: 'nothing', gist: '{}', isError: true },
  ]);
});

it('keeps the instructions that a script came upon in their place, across turns and a restart', async () => {
  const cwd = await folder({ 'lib/AGENTS.md': 'No classes.', 'lib/deep/a.txt': 'A' });
  const code = 'await tools.fs_read_file({ path: "lib/deep/a.txt" })';
  const reply = ({ entries }) => (entries.length === 1 ? calling('code.run', { code }) : 'ok');
  const options = { plugins: ['code-mode', 'instructions'], tools: true, reply };
  const before = await open(cwd, options);
  const { agentId } = await newAgent(before.agentx);
  for (const text of ['one', 'two']) await before.agentx.sessions.send(agentId, text);
  await before.agentx.dispose();
  const after = await open(cwd, options);
  await after.agentx.sessions.send(agentId, 'three');
  const [, first, ...later] = [...before.model.requests, ...after.model.requests].map(({ entries }) => entries);
  expect(textOf(first[3])).toContain('No classes.');
  expect(later.map((entries) => entries.slice(0, 4))).toEqual([first, first]);
});
