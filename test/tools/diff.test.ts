import { writeFile } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { workspace } from './fs-support.js';

const patch = '--- a/f\n+++ b/f\n@@ -1,3 +1,4 @@\n a\n-b\n+B\n+$&\n c\n';

describe('diff tools', () => {
  it('apply what they create', async () => {
    const { call, at, text } = await workspace();
    const content = fc
      .array(fc.constantFrom('a', 'b', '', '-- x', '++ y', '@@', ' é', '- '))
      .map((lines) => lines.join('\n'));
    const property = fc.asyncProperty(content, content, fc.nat(3), async (oldContent, newContent, contextLines) => {
      fc.pre(oldContent !== newContent);
      await writeFile(at('f'), oldContent);
      await call('diff.apply', {
        path: 'f',
        patch: await call('diff.create', { oldContent, newContent, contextLines }),
      });
      expect(await text('f')).toBe(newContent);
    });
    await fc.assert(property, { seed: 5, numRuns: 150 });
  });

  it.each([
    ['CRLF and a BOM', '\ufeffa\r\nb\r\nc\r\n', '\ufeffa\r\nB\r\n$&\r\nc\r\n'],
    ['mixed endings', 'a\r\nb\nc\nd\r\n', 'a\r\nB\n$&\nc\nd\r\n'],
    ['lines before the hunk', 'x\ny\na\nb\nc\n', 'x\ny\na\nB\n$&\nc\n'],
  ])('patch a file with %s', async (_form, before, after) => {
    const { call, text } = await workspace({ f: before });
    await call('diff.apply', { path: 'f', patch });
    expect(await text('f')).toBe(after);
  });

  it('preview without writing, and create a file', async () => {
    const { call, text } = await workspace({ f: 'x\na\nb\nc\n' });
    expect(await call('diff.preview', { path: 'f', patch })).toContain('@@ -1,4 +1,5 @@\n x\n a\n-b\n+B');
    expect(await text('f')).toBe('x\na\nb\nc\n');
    await call('diff.apply', { path: 'new/g', patch: '--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+hi\n' });
    expect(await text('new/g')).toBe('hi\n');
  });

  it.each([
    [`${patch}@@ -9 +10 @@\n-nope\n+x\n`, /Hunk 2 of 2 does not match/],
    ['@@ -1,2 +1,2 @@\n a\nb\n+B\n', /malformed/],
    ['@@ -1,1 +1,2 @@\n+B\n', /needs a line of context/],
    ['@@ -1,3 +1,3 @@\n a\n-b\n-c\n', /cut off/],
    ['@@ c\n-a\n+A\n', /anything after "c"/],
    ['```\n@@\n-a\n+A\n```\n@@\n-c\n+C\n', /Only some/],
    ['*** Delete File: g\n*** Update File: f\n@@\n-a\n+A\n', /deletes or moves/],
    ['just words', /no hunk/],
    [patch + patch, /2 files/],
    ['--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+hi\n', /already exists/],
  ])('refuse %j and change nothing', async (patch, message) => {
    const { refusal, text } = await workspace({ f: 'a\nb\nc\n' });
    for (const name of ['diff.preview', 'diff.apply'])
      expect(await refusal(name, { path: 'f', patch })).toMatch(message);
    expect(await text('f')).toBe('a\nb\nc\n');
  });

  it.each([
    ['too few lines counted', '@@ -1,1 +1,1 @@\n a\n-b\n+B\n+C\n'],
    ['too many', '@@ -1,9 +1,2 @@\n a\n-b\n+B\n+C\n\n\n'],
    ['no numbers', '@@\n a\n-b\n+B\n+C'],
    ['dots for numbers', '--- a/f\n+++ b/f\n@@ ... @@\n-b\n+B\n+C\n'],
    ['an empty line without its space', '@@ -2,3 +2,4 @@\n-b\n+B\n+C\n\n c\n'],
    ['a fence and talk', 'Here:\n```diff\n@@ -2 +2,2 @@\n-b\n+B\n+C\n```\nDone.'],
    ['an envelope', '*** Begin Patch\n*** Update File: f\n@@\n a\n-b\n+B\n+C\n*** End Patch\n'],
    ['CRLF', '@@ -1,5 +1,5 @@\r\n a\r\n-b\r\n+B\r\n+C\r\n\r\n'],
  ])('apply a patch with %s', async (_flaw, patch) => {
    const { call, text } = await workspace({ f: 'a\nb\n\nc\n' });
    await call('diff.apply', { path: 'f', patch });
    expect(await text('f')).toBe('a\nB\nC\n\nc\n');
  });

  it('refuse a hunk without numbers that fits twice, unless it names the line that it follows', async () => {
    const { call, refusal, text } = await workspace({ f: 'a\nb\na\n' });
    expect(await refusal('diff.apply', { path: 'f', patch: '@@\n-a\n+A\n' })).toContain('several places');
    await call('diff.apply', { path: 'f', patch: '@@ b\n-a\n+A\n' });
    expect(await text('f')).toBe('a\nb\nA\n');
  });

  it('refuse to compare texts that differ too much', async () => {
    const { refusal } = await workspace();
    expect(await refusal('diff.create', { oldContent: 'a\n'.repeat(5000), newContent: 'b\n'.repeat(5000) })).toMatch(
      /more than 2000/,
    );
  });

  it('refuse an insertion past the end, rather than pad the file or create a mistyped one', async () => {
    const { call, refusal, text } = await workspace({ 'a.txt': 'a\n' });
    expect(await refusal('diff.apply', { path: 'a.txt', patch: '@@ -2,0 +3 @@\n+b\n' })).toMatch(/Hunk 1 of 1/);
    expect(await refusal('diff.apply', { path: 'typo.txt', patch: '@@ -1,0 +2 @@\n+b\n' })).toMatch(/does not exist/);
    await call('diff.apply', { path: 'a.txt', patch: '@@ -1,0 +2 @@\n+b\n' });
    expect(await text('a.txt')).toBe('a\nb\n');
  });

  it("give new lines their neighbours' endings in a mixed file, and a new file its encoding", async () => {
    const { call, text, hex } = await workspace({ 'a.txt': 'a\r\nb\r\nc\nd\n' });
    await call('diff.apply', { path: 'a.txt', patch: '@@ -3,4 +3,6 @@\n a\n-b\n+B\n+\n c\n+C\n d\n' });
    expect(await text('a.txt')).toBe('a\r\nB\r\n\r\nc\nC\nd\n');
    await call('diff.apply', { path: 'new.txt', patch: '@@ -0,0 +1 @@\n+é\n', encoding: 'windows-1252' });
    expect(await hex('new.txt')).toBe('e90a');
  });
});
