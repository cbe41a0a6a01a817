import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { mock } from '../providers/support.js';
import { toolpack } from '../support/command.js';
import { calling, folder } from '../support/runtime.js';

async function running(script, { files, config, args = ['Do it'], input } = {}) {
  const server = await mock('openai (chat)', script);
  const cwd = await folder({ ...files, 'toolpack.config.json': { providers: { it: server.provider }, ...config } });
  expect(await toolpack(['run', '--yes', ...args], { cwd, input })).toMatchObject({ code: 0 });
  return { cwd, bodies: server.requests.map(({ body }) => body) };
}
const shown = ({ tools }) => tools.map((tool) => tool.function.name);

it('starts with a handful of tools, a prompt and the files of the project, in under 5,500 bytes', async () => {
  const [first] = (await running(['ok'], { files: { 'src/a.ts': '', 'node_modules/x/y.js': '' } })).bodies;
  expect(shown(first).join(' ')).toBe(
    'fs_read_file fs_write_file fs_append_file fs_replace_in_file fs_search fs_glob fs_move exec_run_shell result_read tool_search',
  );
  expect(first.tools.at(-1).function.description).toMatch(/version-control.*database/);
  expect(first.messages[0].content).toContain('Files in the project: node_modules/, src/a.ts, toolpack.config.json');
  expect(JSON.stringify(first).length).toBeLessThan(5500);
});

it('asks the same whether or not the run is stored', async () => {
  const firstOf = async (...args) => ({ ...(await running(['ok'], { args })).bodies[0], prompt_cache_key: undefined });
  expect(await firstOf('Do it')).toEqual(await firstOf('--no-store', 'Do it'));
});

it('shows every tool that is set up when asked to', async () => {
  const [first] = (await running(['ok'], { config: { tools: { show: 'all' } } })).bodies;
  expect(shown(first)).toContain('git_commit');
  expect(shown(first).filter((name) => /^cloud|tool_search/.test(name))).toEqual([]);
});

it('does not overwrite a file that it has not read', async () => {
  const script = [calling('fs_write_file', { path: 'a', content: 'new' }), 'ok'];
  const { cwd, bodies } = await running(script, { files: { a: 'old' } });
  expect([await readFile(join(cwd, 'a'), 'utf8'), bodies[1].messages.at(-1).content]).toEqual([
    'old',
    expect.stringContaining('fs_read_file'),
  ]);
});

it.each([
  [['Explain this', '-'], 'Explain this\n\npiped'],
  [['-'], 'piped'],
  [['5', '-', '3'], '5 - 3'],
])('makes of %j and stdin the task %j', async (args, task) => {
  const { bodies } = await running(['ok'], { args, input: 'piped' });
  expect(bodies[0].messages.at(-1).content).toBe(task);
});
