import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { applyPatch } from 'diff';
import { calling, folder, start, startScripted, tool } from '../support/runtime.js';

const policy = { effects: { write: 'ask', undeclared: 'ask' } };

/** Approves the call, and gives the preview of its question. */
async function previewOf(name, args, options) {
  const questions = [];
  const approve = (question) => questions.push(question) > 0;
  await (await start({ policy, approve, ...options })).callTool(name, args);
  expect(questions).toHaveLength(1);
  return questions[0].preview;
}

describe('the diff in a question', () => {
  const plugins = ['fs-tools', 'coding-tools', 'lemmy-tools'];
  const changes = [
    { oldText: 'one\ntwo', newText: '$&' },
    { oldText: 'three', newText: '3' },
  ];

  it.each([
    ['fs.write_file', { path: 'a', content: 'one\nnew' }],
    ['fs.append_file', { path: 'a', content: 'four\n' }],
    ['fs.replace_in_file', { path: 'a', search: 'two', replace: '2\n2' }],
    ['fs.batch_write', { files: ['lost\n', 'other\n'].map((content) => ({ path: 'a', content })) }],
    ['coding.multi_file_edit', { edits: [{ file: 'a', changes }] }],
    ['Write', { file_path: 'a', content: '' }],
    ['Edit', { file_path: 'a', old_string: 'one', new_string: '1' }],
    ['MultiEdit', { file_path: 'a', edits: [{ old_string: 'two', new_string: '2', replace_all: true }] }],
  ])('is what %s then does', async (name, args) => {
    for (const before of ['one\ntwo\ntwo\nthree\n', '\ufeffone\r\ntwo\r\ntwo\nthree']) {
      const cwd = await folder({ a: before });
      const preview = await previewOf(name, args, { cwd, plugins });
      const after = await readFile(join(cwd, 'a'), 'utf8');
      expect(after).not.toBe(before);
      expect(applyPatch(before, preview, { autoConvertLineEndings: false })).toBe(after);
    }
  });

  it('shows the whole of a long new file', async () => {
    const preview = await previewOf('fs.write_file', { path: 'b', content: 'x\n'.repeat(5000) }, { plugins });
    expect(preview).toBe(`--- /dev/null\n+++ b\n@@ -0,0 +1,5000 @@\n${'+x\n'.repeat(5000)}`);
  });

  it.each([
    ['Edit', { file_path: 'a', old_string: 'two', new_string: 'ambiguous' }],
    ['fs.write_file', { path: 'a', content: '/w==', encoding: 'base64' }],
    ['fs.write_file', { path: 'binary', content: '' }],
    ['fs.batch_write', { files: [{ path: 'missing/b', content: 'new' }], createDirs: false }],
    ['fs.write_file', { path: '.', content: '' }],
    ['fs.write_file', { path: '../outside', content: '' }],
  ])('is left out where it would be a guess: %s %j', async (name, args) => {
    const cwd = await folder({ a: 'two two', binary: Buffer.from([0xff, 0xfe]) });
    expect(await previewOf(name, args, { cwd, plugins })).toBeUndefined();
  });
});

describe("a tool's own preview", () => {
  const previewing = (preview, more) => ({ customTools: [tool('send', () => 'ok', { preview, ...more })] });

  it("gets the tool's context, and gives away no key", async () => {
    const key = 'sk-a-key-of-the-runtime';
    const options = {
      ...previewing(({ to }, { callId }) => `${to} ${typeof callId} ${key}`),
      env: { OPENAI_API_KEY: key },
    };
    expect(await previewOf('send', { to: 'Ada' }, options)).toBe('Ada string [redacted]');
  });

  it('holds up the question no longer than the call may take', async () => {
    const options = previewing(() => new Promise(() => {}), { timeoutMs: 20 });
    expect(await previewOf('send', {}, options)).toBeUndefined();
  });

  it('comes with an approval that waits', async () => {
    const { sdk } = await startScripted([calling('send')], { policy, ...previewing(() => 'One letter') });
    const { pending_approvals } = await sdk.generate({ messages: [{ role: 'user', content: 'Go' }], approvals: {} });
    expect(pending_approvals).toMatchObject([{ name: 'send', preview: 'One letter' }]);
  });
});
