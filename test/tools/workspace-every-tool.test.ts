import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { failureOf, plugin } from '../support/runtime.js';
import { exec, workspace } from './fs-support.js';

const PACKS = /^(fs|exec|system|git|diff|coding|lemmy)-tools$/;
const patch = '@@ -1 +1 @@\n-one\n+two\n';
const strings = { old_string: 'one', new_string: 'two' };
const command = 'sleep 1; echo late > late.txt';
const at = { file: 'a.ts', line: 1, column: 16 };
const todo = { id: '1', content: 'Test', status: 'pending', priority: 'low' };
const selection = { startLine: 2, startColumn: 9, endLine: 2, endColumn: 14, newFunctionName: 'sum' };
const edits = (file) => [{ file, changes: [{ oldText: 'one', newText: 'two' }] }];
const OUT = '../elsewhere.ts';
const outside = (key) => [{ [key]: OUT }, /outside the workspace/];

/** Arguments that work, then a change to them that makes the tool itself fail, and what it says. */
const CALLS = {
  'fs.read_file': [{ path: 'a.txt' }, ...outside('path')],
  'fs.read_file_range': [{ path: 'a.txt', start_line: 1, end_line: 1 }, ...outside('path')],
  'fs.batch_read': [{ paths: ['a.txt'] }, { paths: [OUT] }, /outside the workspace/],
  'fs.write_file': [{ path: 'new/b.txt', content: 'x' }, ...outside('path')],
  'fs.append_file': [{ path: 'a.txt', content: 'x' }, ...outside('path')],
  'fs.replace_in_file': [{ path: 'a.txt', search: 'one', replace: 'two' }, ...outside('path')],
  'fs.batch_write': [{ files: [{ path: 'b', content: '' }] }, { files: [{ path: OUT, content: '' }] }, /outside/],
  'fs.exists': [{ path: 'a.txt' }, ...outside('path')],
  'fs.stat': [{ path: 'a.txt' }, ...outside('path')],
  'fs.list_dir': [{ path: '.' }, ...outside('path')],
  'fs.tree': [{ path: '.' }, ...outside('path')],
  'fs.search': [{ path: '.', query: 'one' }, ...outside('path')],
  'fs.glob': [{ pattern: '*' }, ...outside('pattern')],
  'fs.create_dir': [{ path: 'new' }, ...outside('path')],
  'fs.move': [{ path: 'a.txt', new_path: 'new/b.txt' }, ...outside('new_path')],
  'fs.copy': [{ path: 'sub', new_path: 'new/sub' }, ...outside('new_path')],
  'fs.delete_file': [{ path: 'a.txt' }, ...outside('path')],
  'fs.delete_dir': [{ path: 'sub' }, ...outside('path')],
  'exec.run': [{ command }, ...outside('cwd')],
  'exec.run_shell': [{ command }, ...outside('cwd')],
  'exec.run_background': [{ command }, ...outside('cwd')],
  'exec.read_output': [{ process_id: 'proc_1' }, { process_id: 'none' }, /no process/],
  'exec.kill': [{ process_id: 'proc_1' }, { process_id: 'none' }, /no process/],
  'exec.list_processes': [{}],
  'system.info': [{}],
  'system.env': [{}],
  'system.set_env': [{ key: 'A', value: 'b' }, { key: 'A=' }, /must not/],
  'system.cwd': [{}],
  'system.disk_usage': [{}, { path: 'none' }, /does not exist/],
  'git.status': [{}, ...outside('path')],
  'git.diff': [{}, ...outside('path')],
  'git.log': [{}, ...outside('path')],
  'git.blame': [{ path: 'a.txt' }, ...outside('path')],
  'git.branch_list': [{}, ...outside('repo')],
  'git.add': [{ path: '.' }, ...outside('path')],
  'git.commit': [{ message: 'Second' }, ...outside('repo')],
  'git.branch_create': [{ name: 'new' }, { name: 'other' }, /already exists/],
  'git.checkout': [{ branch: 'other' }, { branch: 'none' }, /invalid reference/],
  'diff.create': [{ oldContent: 'a', newContent: 'b' }, { newContent: 'b\n'.repeat(2100) }, /differ in more/],
  'diff.apply': [{ path: 'a.txt', patch }, ...outside('path')],
  'diff.preview': [{ path: 'a.txt', patch }, ...outside('path')],
  'coding.find_symbol': [{ symbol: 'f', path: '.' }, ...outside('path')],
  'coding.get_symbols': [{ file: 'a.ts' }, ...outside('file')],
  'coding.get_outline': [{ file: 'a.ts' }, ...outside('file')],
  'coding.get_imports': [{ file: 'a.ts' }, ...outside('file')],
  'coding.get_exports': [{ file: 'a.ts' }, ...outside('file')],
  'coding.get_diagnostics': [{ file: 'a.ts' }, ...outside('file')],
  'coding.find_references': [{ symbol: 'f', path: '.' }, ...outside('path')],
  'coding.go_to_definition': [at, ...outside('file')],
  'coding.get_call_hierarchy': [at, ...outside('file')],
  'coding.refactor_rename': [{ symbol: 'f', newName: 'g', path: '.' }, ...outside('path')],
  'coding.extract_function': [{ file: 'a.ts', ...selection }, ...outside('file')],
  'coding.multi_file_edit': [{ edits: edits('a.txt') }, { edits: [...edits('a.txt'), ...edits(OUT)] }, /outside/],
  Read: [{ file_path: 'a.txt' }, ...outside('file_path')],
  Write: [{ file_path: 'a.txt', content: 'x' }, ...outside('file_path')],
  Edit: [{ file_path: 'a.txt', ...strings }, ...outside('file_path')],
  MultiEdit: [{ file_path: 'a.txt', edits: [strings] }, ...outside('file_path')],
  LS: [{ path: '.' }, ...outside('path')],
  Glob: [{ pattern: '*' }, ...outside('path')],
  Grep: [{ pattern: 'one' }, ...outside('path')],
  Bash: [{ command }, { timeout: 1 }, /Timed out/],
  TodoRead: [{}],
  TodoWrite: [{ todos: [todo] }, { todos: [todo, todo] }, /Two todos/],
  NotebookRead: [{ notebook_path: 'a.ipynb' }, ...outside('notebook_path')],
  NotebookEdit: [{ notebook_path: 'a.ipynb', new_source: 'x', edit_mode: 'insert' }, ...outside('notebook_path')],
};

/** A repository with staged and unstaged work, and a way to see every byte of it. */
async function project() {
  const tools = await workspace({
    'a.txt': 'one\n',
    'a.ts': 'export function f(n: number) {\n  return n + 1;\n}\n',
    'a.ipynb': { cells: [], metadata: {}, nbformat: 4, nbformat_minor: 5 },
    'sub/b.txt': 'b\n',
  });
  const steps = ['init', 'config user.name Test', 'config user.email test@example.com', 'add a.txt', 'commit -m First'];
  const script = [...steps, 'branch other', 'add a.ts'].map((step) => `git ${step}`).join(' && ');
  await exec('sh', ['-c', script], { cwd: tools.dir, env: { PATH: process.env.PATH } });
  const contents = async () => {
    const paths = (await readdir(tools.dir, { recursive: true })).sort();
    return Promise.all(paths.map(async (path) => [path, await readFile(join(tools.dir, path), 'hex').catch(() => '')]));
  };
  return { ...tools, contents, registry: tools.sdk.getClient().getToolRegistry() };
}

describe('every workspace tool', () => {
  it('is in the table', async () => {
    const { registry } = await project();
    const names = registry.getProjects().flatMap(({ name, items }) => (PACKS.test(name) ? items.tools : []));
    expect(Object.keys(CALLS).sort()).toEqual(names.sort());
  });

  it.each(Object.keys(CALLS))('%s changes nothing when it fails, or is aborted once it has begun', async (name) => {
    const [args, spoilt, message] = CALLS[name];
    const { sdk, call, refusal, contents, registry } = await project();
    if (args.process_id) await call('exec.run_background', { command: 'sleep 60' });
    const before = await contents();
    if (spoilt) expect(await refusal(name, { ...args, ...spoilt })).toMatch(message);

    // The executor stops waiting at an abort, so the test holds on to the tool's own work to see how that ends.
    const definition = registry.get(name);
    const stop = new AbortController();
    let work;
    const execute = (...given) => {
      work = Promise.resolve(definition.execute(...given));
      stop.abort();
      return work;
    };
    await sdk.plugins.load(plugin('aborting', (ctx) => ctx.add('tools', { ...definition, name: 'aborted', execute })));
    expect((await failureOf(sdk.callTool('aborted', args, { signal: stop.signal }))).name).toBe('AbortError');
    expect(['done', 'AbortError']).toContain(await work.then(() => 'done').catch((error) => error.name));
    expect(await contents()).toEqual(before);
    if (!args.process_id) expect(await call('exec.list_processes')).toBe('No background processes.');
  });
});

describe('the size of a result', () => {
  const lines = Array.from({ length: 4000 }, (_, index) => `line ${index + 1} é`).join('\n');
  const calls = [
    ['fs.read_file', { path: 'long.txt' }, /Go on with fs.read_file_range, start_line \d+\.\]$/],
    ['fs.batch_read', { paths: ['long.txt'] }, /Go on with fs.read_file_range, start_line \d+\.\]$/],
    ['Read', { file_path: 'long.txt' }, /Go on with offset \d+\.\]$/],
    ['fs.search', { path: '.', query: 'line', max_results: 5000 }, /Narrow the pattern or the path\.\]$/],
    ['exec.run', { command: 'cat long.txt' }, /left out here.*line 4000 é$/s],
    ['Bash', { command: 'cat long.txt' }, /left out here.*line 4000 é$/s],
  ];

  it.each(calls)('of %s follows tools.resultMaxChars, up and down', async (name, args, ending) => {
    const within = async (resultMaxChars) => {
      const { call } = await workspace({ 'long.txt': lines }, { tools: { enabled: true, resultMaxChars } });
      return call(name, args);
    };
    const short = await within(600);
    expect(short.length).toBeLessThanOrEqual(600);
    expect(short).toMatch(ending);
    expect((await within(200_000)).match(/line \d+ é/g)).toHaveLength(4000);
  });
});
