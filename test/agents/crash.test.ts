import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from '@jest/globals';
import { mock } from '../providers/support.js';
import { launch } from '../support/command.js';
import { folder, tool } from '../support/runtime.js';
import { client, isolated, lines } from './support.js';

/** Runs one turn, notes what each call and the client did, and kills itself just before or after its nth commit. */
const AGENT = `
import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createAgentX } from '${pathToFileURL('dist/agents.js')}';
const [provider, killAt] = process.argv.slice(2).map((text) => JSON.parse(text));
const note = (line) => appendFileSync('notes', line + '\\n');
let point = 0;
const reach = () => ++point === killAt && process.kill(process.pid, 'SIGKILL');
const killer = {
  manifest: { name: 'killer', version: '1.0.0', apiVersion: 1, requires: { sessions: '*' } },
  setup(ctx) {
    const store = ctx.use('store');
    const write = store.write.bind(store);
    store.write = async (id, batch, writer) => {
      if (batch.records?.length) reach();
      await write(id, batch, writer);
      if (batch.records?.length) reach();
    };
  },
};
const execute = async ({ job, ms }) => (note('began ' + job), await setTimeout(ms), 'did ' + job);
const work = { name: 'work', description: 'Works', parameters: { type: 'object' }, execute };
const agentx = await createAgentX({ providers: { it: provider }, dataPath: 'agents.db', plugins: [killer], customTools: [work] });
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
