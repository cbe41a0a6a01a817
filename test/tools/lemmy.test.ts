import { rm } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import { start } from '../support/runtime.js';
import { workspace } from './fs-support.js';

describe('lemmy tools', () => {
  it('load only when listed', async () => {
    expect((await (await start({ tools: true })).callTool('TodoRead')).content).toMatch(/no tool "TodoRead"/);
  });

  it('hand their results to programs as data', async () => {
    const { value } = await workspace({ 'skip.log': '' });
    const file_path = 'f.txt';
    expect(await value('Write', { file_path, content: 'é\nb\nb\n' })).toEqual({
      file_path,
      bytes_written: 7,
      lines_written: 3,
    });
    expect(await value('Edit', { file_path, old_string: 'b', new_string: 'c', replace_all: true })).toEqual({
      file_path,
      replacements_made: 2,
    });
    const edits = [
      { old_string: 'é', new_string: 'c' },
      { old_string: 'c', new_string: 'd', replace_all: true },
    ];
    expect(await value('MultiEdit', { file_path, edits })).toEqual({
      file_path,
      total_edits: 2,
      total_replacements: 4,
    });
    expect(await value('Read', { file_path, offset: 1, limit: 1 })).toEqual({
      file_path,
      total_lines: 3,
      lines_read: 1,
      start_line: 2,
      end_line: 2,
      content: '2\td',
    });
    expect(await value('LS', { path: '.', ignore: ['*.log'] })).toMatchObject({
      items: [{ name: file_path, type: 'file' }],
      total_items: 1,
    });
    expect(await value('Glob', { pattern: '*.txt' })).toMatchObject({ files: [file_path], total_matches: 1 });
    expect(await value('Grep', { pattern: 'D', ignore_case: true })).toMatchObject({
      matches: { length: 3 },
      files_with_matches: 1,
    });
    expect(await value('Bash', { command: 'echo hi; false' })).toMatchObject({
      exitCode: 1,
      signal: null,
      stdout: 'hi\n',
      stderr: '',
      success: false,
    });
  });

  it("keep Bash's directory between calls, however a command ends", async () => {
    const { call, value, refusal, at, dir } = await workspace({ "it's here/b/c/f": '' });
    const where = async () => (await value('Bash', { command: 'pwd' })).stdout.trim();
    expect(await call('Bash', { command: `cd "it's here" # comment` })).toContain(`now ${at("it's here")}`);
    expect(await call('Bash', { command: 'cd b; exit 4' })).toMatch(/^Exit code 4/);
    await call('Bash', { command: 'trap "echo bye" EXIT; cd c' });
    expect(await call('Bash', { command: 'if (' })).toMatch(/^Exit code 2/);
    await refusal('Bash', { command: 'sleep 100', timeout: 50 });
    expect(await where()).toBe(at("it's here/b/c"));
    await rm(at("it's here"), { recursive: true });
    expect(await refusal('Bash', { command: 'touch x' })).toMatch(/^Not run/);
    expect(await where()).toBe(dir);
  });

  it('keep a todo list for each session', async () => {
    const [one, two] = [await workspace(), await workspace()];
    const todo = { id: '1', content: 'Test', status: 'pending', priority: 'high' };
    await one.call('TodoWrite', { todos: [todo] });
    expect(await one.refusal('TodoWrite', { todos: [todo, todo] })).toMatch(/id "1"/);
    expect(await one.value('TodoRead')).toEqual({ todos: [todo], total: 1, pending: 1, in_progress: 0, completed: 0 });
    expect(await two.call('TodoRead')).toBe('The todo list is empty.');
  });
});
