import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from '@jest/globals';
import { describeWith } from '../network/services.js';
import { mock } from '../providers/support.js';
import { launch } from '../support/command.js';
import { folder, tool } from '../support/runtime.js';
import { desk, notesIn, openDesk } from './desk.js';
import { newDatabase } from './postgres.js';
import { client, isolated, lines } from './support.js';

/** The start of a program that can take notes, and whose `killer` plugin ends it just before or after its nth commit. */
const MORTAL = `
import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createAgentX } from '${pathToFileURL('dist/agents.js')}';
const [given, killAt] = process.argv.slice(2).map((text) => JSON.parse(text));
const note = (line) => appendFileSync('notes', line + '\\n');
let point = 0;
const reach = () => ++point === killAt && process.kill(process.pid, 'SIGKILL');
const killer = {
  manifest: { name: 'killer', version: '1.0.0', apiVersion: 1, requires: { sessions: '*' } },
  setup(ctx) {
    const store = ctx.use('store');
    const write = store.write.bind(store);
    store.write = async (id, batch, writer) => {
      // The record of an attempt leaves the conversation as the commit before it did.
      const counts = batch.records?.some(({ type }) => !type.startsWith('attempt'));
      if (counts) reach();
      await write(id, batch, writer);
      if (counts) reach();
    };
  },
};
`;

/** Runs one turn, and notes what each call and the client did. */
const AGENT = `${MORTAL}
const execute = async ({ job, ms }) => (note('began ' + job), await setTimeout(ms), 'did ' + job);
const work = { name: 'work', description: 'Works', parameters: { type: 'object' }, execute };
const agentx = await createAgentX({ providers: { it: given }, dataPath: 'agents.db', plugins: [killer], customTools: [work] });
const { record } = await agentx.images.create({ containerId: 'app' });
await agentx.agents.create({ imageId: record.imageId, agentId: 'worker' });
note('ready');
agentx.on('user_message', () => note('acknowledged'));
agentx.on('tool_result', ({ data }) => note(data.result));
await agentx.sessions.send('worker', 'Do the jobs');
await agentx.dispose();
`;

const job = (name, ms = 0) => ({ name: 'work', arguments: { job: name, ms } });
const TURN = [
  { reasoning: 'Both at once', calls: [job('slow', 60), job('quick')] },
  { calls: [job('last')] },
  'Finished',
];
const TARGETS = ['anthropic', 'openai (responses)', 'gemini', 'mistral', 'ollama'];

it('keeps the recovery promise after a kill at any commit', async () => {
  const outcomes = new Set();
  for (let killAt = 1; ; killAt++) {
    const cwd = await folder({ 'agent.mjs': AGENT });
    const first = await mock(TARGETS[killAt % TARGETS.length], TURN);
    const args = ['agent.mjs', JSON.stringify(first.provider), String(killAt)];
    const { code, stderr } = await (await launch(process.execPath, args, { cwd })).done;
    expect(stderr).toBe('');
    if (code === 0) break;
    const notes = (await readFile(join(cwd, 'notes'), 'utf8')).split('\n');

    for (const target of TARGETS) {
      const next = await mock(target, ['Carrying on']);
      const customTools = [tool('work', () => notes.push('ran again'))];
      const options = { cwd, dataPath: 'agents.db', providers: { it: next.provider }, customTools };
      const agentx = await client((await isolated(undefined, options)).config);
      const stored = lines(await agentx.sessions.getMessages('worker'));
      await agentx.sessions.send('worker', 'Go on');
      expect(lines(await agentx.sessions.getMessages('worker'))).toEqual([
        ...stored,
        'user: Go on',
        'assistant: Carrying on',
      ]);
      await agentx.dispose();

      const sent = JSON.stringify(next.requests[0].body);
      expect([next.refusals, notes.includes('ran again')]).toEqual([[], false]);
      if (notes.includes('acknowledged')) expect(sent).toContain('Do the jobs');
      const fates = ['slow', 'quick', 'last'].map((name) => {
        if (notes.includes(`began ${name}`)) expect(sent.replaceAll('\\', '')).toContain(`"job":"${name}"`);
        if (notes.includes(`did ${name}`)) expect(sent).toContain(`did ${name}`);
        return sent.includes(`did ${name}`) ? 'done' : sent.includes(name) ? 'interrupted' : '-';
      });
      expect(sent.split('was interrupted').length - 1).toBe(fates.filter((fate) => fate === 'interrupted').length);
      outcomes.add(fates.join());
    }
  }
  expect([...outcomes]).toEqual([
    '-,-,-',
    'interrupted,interrupted,-',
    'interrupted,done,-',
    'done,done,-',
    'done,done,interrupted',
    'done,done,done',
  ]);
}, 240_000);

/** Runs the desk's turn, and approves its question. */
const DESK = `${MORTAL}
import { scripted } from '${pathToFileURL('dist/testing.js')}';
const { options, script } = (${desk})(note);
const agentx = await createAgentX({ ...options, dataPath: given, plugins: [scripted(script), killer] });
const { record } = await agentx.images.create({ containerId: 'app' });
await agentx.agents.create({ imageId: record.imageId, agentId: 'desk' });
note('ready');
agentx.on('handoff', () => note('handed over'));
agentx.on('approval_request', ({ data }) => {
  note('asked ' + data.approvalId);
  agentx.approvals.answer('desk', data.approvalId, true);
});
await agentx.sessions.send('desk', 'Refund me');
await agentx.dispose();
`;

const FATES = { done: 'done', 'before it ran': 'never', 'may or may not': 'maybe' };

// Before a commit the store is as after the last one, so the slower store is killed only after each.
for (const [store, suite, newLocation, step] of [
  ['SQLite', describe, () => 'agents.db', 1],
  ['PostgreSQL', describeWith('TOOLPACK_TEST_POSTGRES_URL'), newDatabase, 2],
]) {
  suite(`a turn with a handoff and a question, on ${store},`, () => {
    it('loses neither, and runs no call twice, after a kill at any commit', async () => {
      const outcomes = new Set();
      for (let killAt = step; ; killAt += step) {
        const [cwd, dataPath] = [await folder({ 'desk.mjs': DESK }), await newLocation()];
        const args = ['desk.mjs', JSON.stringify(dataPath), String(killAt)];
        const { code, stderr } = await (await launch(process.execPath, args, { cwd })).done;
        expect(stderr).toBe('');
        if (code === 0) break;

        const agentx = await openDesk(cwd, dataPath);
        const [open] = await agentx.approvals.list('desk');
        if (open) await agentx.approvals.answer('desk', open.approvalId, true);
        await agentx.sessions.send('desk', 'Who is there?');
        const stored = lines(await agentx.sessions.getMessages('desk'));
        await agentx.dispose();

        const notes = notesIn(cwd);
        const fates = ['handoff', 'book', 'refund', 'mail'].map((name) => {
          const results = stored.filter((line) => line.startsWith(`${name} -> `));
          const fate = results.map((line) => FATES[Object.keys(FATES).find((words) => line.includes(words))] ?? 'done');
          const runs = notes.filter((note) => note === `ran ${name}`).length;
          if (name !== 'handoff') expect({ done: [1], maybe: [0, 1] }[fate] ?? [0]).toContain(runs);
          return fate.join() || '-';
        });
        // A question that anyone has heard of leads to its refund, unless that was under way.
        if (notes.some((note) => note.startsWith('asked'))) expect(fates[2]).toMatch(/done|maybe/);
        if (notes.includes('handed over')) expect(fates[0]).toBe('done');
        expect(stored.at(-1)).toBe(`assistant: ${fates[0] === 'done' ? 'billing' : 'triage'} here`);
        outcomes.add(`${fates.join()}${open ? ' when answered' : ''}`);
      }
      expect([...outcomes]).toEqual([
        '-,-,-,-',
        'never,-,-,-',
        'maybe,-,-,-',
        'done,-,-,-',
        'done,never,never,never',
        'done,maybe,never,never',
        'done,done,never,never',
        'done,done,done,done when answered',
        'done,done,done,done',
        'done,done,maybe,never',
        'done,done,done,never',
        'done,done,done,maybe',
      ]);
    }, 400_000);
  });
}
