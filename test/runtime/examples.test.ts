import { readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { ContextOverflowError, ProviderError, textOf, userEntry } from 'toolpack-runtime/plugin';
import { scripted, testPlugin } from 'toolpack-runtime/testing';
import { solveWithOwnTool } from '../../examples/self-extending-agent.js';
import { client, newAgent, serve as serveAgents } from '../agents/support.js';
import { serve } from '../network/server.js';
import { calling, eventually, folder, plugin, start, startScripted, tapping, tool } from '../support/runtime.js';

const example = (name) => resolve(`examples/${name}.ts`);
const configured = (name, config) => ({ use: example(name), config });
const user = (content) => ({ role: 'user', content });

it('audit-log records every call, refused ones too', async () => {
  const cwd = await folder();
  await testPlugin(example('audit-log'), {
    cwd,
    customTools: [tool('t')],
    script: [calling('t', { a: 1 }), calling('nope'), 'ok'],
  });
  const lines = (await readFile(join(cwd, 'audit.jsonl'), 'utf8')).trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { tool: 't', args: { a: 1 }, outcome: 'ok' },
    { outcome: 'unknown_tool' },
  ]);
});

it('secret-redactor keeps tokens from the model', async () => {
  const leak = tool('leak', () => `ghp_${'a'.repeat(36)} and pin-1234`);
  const use = example('secret-redactor');
  const { requests } = await testPlugin(
    { use, config: { patterns: ['pin-\\d+'] } },
    { customTools: [leak], script: [calling('leak'), 'ok'] },
  );
  expect(requests[1].entries.at(-1).content).toBe('[redacted] and [redacted]');
});

it('cost-budget stops a session at its limit, across a reload', async () => {
  const plugins = [{ use: example('cost-budget'), config: { dollars: 1 } }];
  const { sdk, model } = await startScripted(
    () => ({ text: 'ok', usage: { inputTokens: 1, outputTokens: 1, cost: 0.5 } }),
    { plugins },
  );
  await sdk.generate('one');
  await sdk.plugins.reload('cost-budget');
  await sdk.generate('two');
  await expect(sdk.generate('three')).rejects.toMatchObject({ code: 'OVER_BUDGET' });
  expect(model.requests).toHaveLength(2);
});

it('custom-provider talks to its server', async () => {
  const { url } = await serve({ '/': ({ body }) => body });
  const { content } = await testPlugin(
    { use: example('custom-provider'), config: { url } },
    { prompt: 'Héllo', baseContext: false },
  );
  expect(JSON.parse(content)).toEqual({ prompt: '\nuser: Héllo' });
});

it('custom-mode reads but does not write', async () => {
  const script = [
    {
      calls: [
        { name: 'fs.read_file', arguments: { path: 'a' } },
        { name: 'fs.delete_file', arguments: { path: 'a' } },
      ],
    },
    'ok',
  ];
  const { calls } = await testPlugin(example('custom-mode'), {
    cwd: await folder({ a: 'text' }),
    tools: true,
    defaultMode: 'review',
    script,
  });
  expect(calls.map(({ result }) => result)).toEqual([
    'text',
    expect.stringContaining('not permitted in mode "review"'),
  ]);
});

it('notes offers its hook and its service to notes-signature', async () => {
  const script = [calling('notes.save', { text: 'a' }), calling('notes.save', { text: 'b' }), 'ok'];
  const { calls } = await testPlugin(example('notes-signature'), { plugins: [example('notes')], script });
  expect(calls.map(({ result }) => result)).toEqual(['Saved: #1 a', 'Saved: #2 b']);
});

it('tool-cache runs a listed tool once for each input, and does not keep a failure', async () => {
  let count = 0;
  const counting = (name) => tool(name, () => (++count === 1 ? Promise.reject(new Error('Busy')) : count));
  const sdk = await start({
    customTools: [counting('cached'), counting('fresh')],
    plugins: [{ use: example('tool-cache'), config: { tools: ['cached'] } }],
  });
  const answers = [];
  for (const [name, args] of [['cached'], ['cached'], ['cached'], ['cached', { a: 1 }], ['fresh'], ['fresh']])
    answers.push((await sdk.callTool(name, args)).content);
  expect(answers).toEqual(['Busy', '2', '2', '3', '4', '5']);
});

it('low-priority runs a command under nice', async () => {
  const sdk = await start({ tools: true, plugins: [example('low-priority')] });
  expect((await sdk.callTool('exec.run', { command: 'nice' })).content).toMatch(/^19$/m);
});

it('pattern-tester stops a pattern that would never end, and goes on working', async () => {
  const sdk = await start({ plugins: [example('pattern-tester')] });
  const test = async (pattern, sample) => (await sdk.callTool('pattern.test', { pattern, sample })).content;
  expect(await test('(a+)+$', `${'a'.repeat(60)}!`)).toBe('"matches" did not finish in 3000 ms.');
  expect(JSON.parse(await test('\\d+', '1 and 22'))).toEqual(['1', '22']);
});

it('run-feed streams the end of each run', async () => {
  const { serverUrl } = await serveAgents(['Hello'], { plugins: [example('run-feed')] });
  const feed = (await fetch(`${serverUrl.replace('ws', 'http')}/runs`)).body.getReader();
  const agentx = await client({ serverUrl });
  await agentx.sessions.send((await newAgent(agentx)).agentId, 'Hi');
  expect(Buffer.from((await feed.read()).value).toString()).toBe('data: completed\n\n');
  await feed.cancel();
});

it('warm-up loads its package when a server starts, and otherwise at the first call', async () => {
  const logged = [];
  const plugins = [example('warm-up'), tapping('log', ({ message }) => logged.push(message))];
  const sdk = await start({ plugins });
  expect(logged).not.toContain('Loading cheerio');
  expect((await sdk.callTool('html.title', { html: '<title>Hi</title>' })).content).toBe('Hi');
  logged.length = 0;
  await serveAgents([], { plugins });
  expect(logged).toContain('Loading cheerio');
});

it('house-style reaches the request, but not a sub-agent', async () => {
  const delegate = tool('delegate', async (_, { run }) => (await run.spawn({ entries: [userEntry('Look')] })).text);
  const { requests } = await testPlugin(example('house-style'), {
    customTools: [delegate],
    script: [calling('delegate'), 'Found', 'ok'],
  });
  expect(requests.map(({ system }) => system.includes('British'))).toEqual([true, false, true]);
});

it('wrap-up speaks up once, after the results of the round', async () => {
  const { requests } = await testPlugin(
    { use: example('wrap-up'), config: { calls: 2 } },
    { customTools: [tool('t')], script: [calling('t'), calling('t'), calling('t'), 'ok'] },
  );
  expect(requests[3].entries.map(({ role }) => role[0]).join('')).toBe('uatatuat');
});

it('guest-limits gives a guest the cheap model and only the tools that read', async () => {
  const { sdk, model } = await startScripted(() => 'ok', {
    customTools: [
      tool('look', undefined, { effects: ['read'] }),
      tool('edit', undefined, { effects: ['write'] }),
      tool('any'),
    ],
    plugins: [configured('guest-limits', { model: 'cheap' })],
  });
  for (const context of [{}, { userId: 'ada' }]) await sdk.generate({ messages: [user('Hi')], context });
  expect(model.requests.map(({ model, tools }) => [model, ...tools.map(({ name }) => name).sort()])).toEqual([
    ['cheap', 'look'],
    ['scripted', 'any', 'edit', 'look'],
  ]);
});

it('stale-approvals runs a call that was approved in time, and not one that was approved late', async () => {
  const echo = ({ entries }) => entries.at(-1).content;
  let runs = 0;
  const { sdk } = await startScripted([calling('pay'), echo], {
    customTools: [tool('pay', () => `Payment ${++runs}`, { needsApproval: true })],
    plugins: [example('stale-approvals')],
  });
  const first = await sdk.generate({ messages: [user('Pay')], approvals: {} });
  const answered = { messages: [user('Pay'), ...first.messages], approvals: { [first.pending_approvals[0].id]: true } };
  expect((await sdk.generate({ ...answered, context: { askedAt: 0 } })).content).toMatch(/came too late/);
  expect((await sdk.generate({ ...answered, context: { askedAt: Date.now() } })).content).toBe('Payment 1');
});

it('canned-answers leaves only other messages to the model', async () => {
  const plugins = [configured('canned-answers', { answers: { '/help': 'Ask about an order.' } })];
  const { sdk, model } = await startScripted(['From the model'], { plugins });
  expect(await sdk.generate('/help')).toMatchObject({
    content: 'Ask about an order.',
    messages: [{ role: 'assistant' }],
  });
  expect(model.requests).toEqual([]);
  expect((await sdk.generate('constructor')).content).toBe('From the model');
});

it('recent-turns sends the last turns', async () => {
  const { sdk, model } = await startScripted(['ok'], { plugins: [configured('recent-turns', { turns: 2 })] });
  const reply = (content) => ({ role: 'assistant', content });
  await sdk.generate({ messages: [user('1'), reply('2'), user('3'), reply('4'), user('5')] });
  expect(model.requests[0].entries.map(textOf)).toEqual(['3', '4', '5']);
});

it('one-at-a-time never lets two model calls overlap, and goes on after a failure', async () => {
  const steps = [];
  const slowly = (reply) => async () => (steps.push('start'), await sleep(20), steps.push('end'), reply);
  const script = [slowly({ error: new ProviderError('No', undefined, 403) }), slowly('ok')];
  const { sdk } = await startScripted(script, { plugins: [example('one-at-a-time')] });
  const results = await Promise.allSettled([sdk.generate('a'), sdk.generate('b')]);
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  expect(steps).toEqual(['start', 'end', 'start', 'end']);
});

it('larger-model takes over after an overflow', async () => {
  const script = [{ error: new ContextOverflowError('Too long') }, 'ok'];
  const { requests } = await testPlugin(configured('larger-model', { model: 'large' }), { script });
  expect(requests.map(({ model }) => model)).toEqual(['scripted', 'large']);
});

it('default-branch corrects "main" and no other branch', async () => {
  const { calls } = await testPlugin(configured('default-branch', { branch: 'trunk' }), {
    customTools: [tool('t', ({ branch }) => branch)],
    script: [calling('t', { branch: 'main' }), calling('t', { branch: 'fix' }), 'ok'],
  });
  expect(calls.map(({ result }) => result)).toEqual(['trunk', 'fix']);
});

it('change-freeze holds back writes and config edits while its file exists', async () => {
  const cwd = await folder({ FREEZE: 'v2', 'toolpack.config.json': {} });
  const changes = [];
  const listener = plugin('listener', (ctx) => ctx.tap('pluginChanged', (change) => void changes.push(change)));
  const watch = { use: 'watch', config: { intervalMs: 20 } };
  const sdk = await start({ cwd, plugins: ['fs-tools', example('change-freeze'), listener, watch] });
  const write = () => sdk.callTool('fs.write_file', { path: 'a', content: 'text' });
  expect((await write()).content).toMatch(/frozen/);
  expect((await sdk.callTool('fs.read_file', { path: 'FREEZE' })).content).toBe('v2');

  await writeFile(join(cwd, 'toolpack.config.json'), '{ "systemPrompt": "New" }');
  await eventually(() => expect(changes[0].error.message).toMatch(/frozen/));
  await rm(join(cwd, 'FREEZE'));
  await write();
  expect(await readFile(join(cwd, 'a'), 'utf8')).toBe('text');
});

it('ask-by-webhook runs a call only on a clear yes', async () => {
  const answers = ['{ "approved": true }', '{ "approved": "no" }', 'Not JSON'];
  const questions = [];
  const { url } = await serve({ '/': ({ body }) => (questions.push(JSON.parse(body)), answers.shift()) });
  const { calls } = await testPlugin(configured('ask-by-webhook', { url }), {
    customTools: [tool('pay', () => 'Paid', { needsApproval: true })],
    script: [calling('pay', { amount: 5 }), calling('pay'), calling('pay'), 'ok'],
  });
  expect(calls.map(({ result }) => result === 'Paid')).toEqual([true, false, false]);
  expect(questions[0]).toEqual({ question: 'Run pay?', details: { amount: 5 } });
});

it('transcript has a call on disk before it runs', async () => {
  const cwd = await folder();
  const lines = async (id) => (await readFile(join(cwd, `transcripts/${id}.jsonl`), 'utf8')).trimEnd().split('\n');
  const { calls, run_id } = await testPlugin(example('transcript'), {
    cwd,
    customTools: [tool('t', async (_, { run }) => (await lines(run.id)).join())],
    script: [calling('t'), 'ok'],
  });
  expect(JSON.parse(calls[0].result).content).toMatchObject([{ type: 'tool_call', name: 't' }]);
  expect((await lines(run_id)).map((line) => JSON.parse(line).role)).toEqual(['assistant', 'tool', 'assistant']);
});

it('generated-files can be read but not changed', async () => {
  const cwd = await folder({ 'generated/api.ts': 'old' });
  const sdk = await start({ cwd, plugins: ['fs-tools', example('generated-files')] });
  const write = async (path) => (await sdk.callTool('fs.write_file', { path, content: 'new' })).content;
  expect(await write('src/../generated/api.ts')).toMatch(/is generated/);
  expect((await sdk.callTool('fs.read_file', { path: 'generated/api.ts' })).content).toBe('old');
  await write('api.ts');
  expect(await readFile(join(cwd, 'api.ts'), 'utf8')).toBe('new');
});

it('alerts reports a start, a change, errors and the stop', async () => {
  const posts = [];
  const { url } = await serve({ '/': ({ body }) => (posts.push(JSON.parse(body).text), 'ok') });
  const script = [{ error: new ProviderError('Refused', undefined, 403) }];
  const { sdk } = await startScripted(script, { plugins: [configured('alerts', { url })] });
  await sdk.plugins.load(plugin('disk', (ctx) => ctx.log.error('Full')));
  await expect(sdk.generate('Hi')).rejects.toThrow('Refused');
  await eventually(() =>
    expect(posts).toEqual(expect.arrayContaining(['Started', 'Plugin disk: loaded', 'disk: Full', 'Model: Refused'])),
  );
  await sdk.disconnect();
  expect(posts).toContain('Stopping');
});

it('an agent writes a tool, calls it in its next round, mends it and calls it again', async () => {
  const writing = (letters) =>
    calling('fs.write_file', {
      path: 'vowels.ts',
      content: `export default { name: 'vowels', description: 'Counts', parameters: { type: 'object' },
        execute: ({ word }: { word: string }) => word.match(/[${letters}]/g)?.length };`,
    });
  const counting = calling('vowels', { word: 'onomatopoeia' });
  const model = scripted([
    writing('o'),
    calling('plugin.load', { path: 'vowels.ts' }),
    counting,
    writing('aeiou'),
    calling('plugin.reload', { name: 'vowels-tool' }),
    counting,
    ({ entries }) =>
      entries
        .filter(({ name }) => name === 'vowels')
        .map(({ content }) => content)
        .join(' then '),
  ]);
  expect(await solveWithOwnTool('Count', { cwd: await folder(), env: {}, plugins: [model] })).toBe('4 then 8');
});

it('plugin-tools stays in the workspace, away from built-in plugins, and off without a shell', async () => {
  const cwd = await folder({ 'm.ts': "export default { name: 'm', displayName: 'M', systemPrompt: '' };" });
  const sdk = await start({ cwd, plugins: ['plugin-tools', './m.ts'] });
  expect((await sdk.callTool('plugin.load', { path: example('notes') })).content).toMatch(/outside the workspace/);
  expect((await sdk.callTool('plugin.unload', { name: 'policy' })).content).toMatch(/only the user/);
  expect((await sdk.callTool('plugin.unload', { name: 'm-mode' })).content).toBe('Unloaded m-mode');
  expect((await sdk.callTool('plugin.list')).content).toMatch(
    /^(?!.*m-mode).*plugin-tools 1.0.0 \(built-in\): plugin.list/s,
  );
  await sdk.plugins.load({ use: 'policy', config: { allowShell: false } });
  expect((await sdk.callTool('plugin.list')).content).toMatch(/security.allowShell/);
});
