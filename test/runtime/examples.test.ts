import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, it } from '@jest/globals';
import { userEntry } from 'toolpack-runtime/plugin';
import { scripted, testPlugin } from 'toolpack-runtime/testing';
import { solveWithOwnTool } from '../../examples/self-extending-agent.js';
import { client, newAgent, serve as serveAgents } from '../agents/support.js';
import { serve } from '../network/server.js';
import { calling, folder, start, startScripted, tool } from '../support/runtime.js';

const example = (name) => resolve(`examples/${name}.ts`);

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
