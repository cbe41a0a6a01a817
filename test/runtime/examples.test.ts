import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, it } from '@jest/globals';
import { scripted, testPlugin } from 'toolpack-runtime/testing';
import { solveWithOwnTool } from '../../examples/self-extending-agent.js';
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
