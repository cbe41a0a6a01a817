import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { diffsOf } from '../../cli/chat/changes.js';
import { Layout } from '../../cli/chat/layout.js';
import { parse, renderBlocks } from '../../cli/chat/markdown.js';
import { MarkdownStream } from '../../cli/chat/markdown-stream.js';
import { folder, start } from '../support/runtime.js';

const BLOCKS = [
  '# A title',
  'Setext\n======',
  'Some **bold** and `code`, 日本語 and 👩‍👩‍👧, in a sentence that is long enough to be broken.',
  '1. one\n\n2. two\n   - nested\n\n   more',
  '- a\n- [x] b',
  '```js\nlet a;\n\n\n\tlet b;\nlet c = "a line that is longer than the narrowest window";\n```',
  '````\n```\ninner\nlines\n```\nafter\n````',
  '> quoted\n> > twice',
  '| a | b |\n|-|-:|\n| a cell with several words | 2 |',
  '---',
  '\x1b[2J &#27;[2J [x](<\x1b[2J>) `\x07` <b \x9b>',
];

describe('streamed Markdown', () => {
  it('comes out as the whole would, within the width and without control characters, however it is cut', () => {
    const documents = fc.array(fc.constantFrom(...BLOCKS), { minLength: 1, maxLength: 6 });
    const property = fc.property(
      documents,
      fc.integer({ min: 1, max: 40 }),
      fc.integer({ min: 20, max: 120 }),
      (blocks, size, columns) => {
        const [source, layout] = [blocks.join('\n\n'), new Layout(false, () => columns)];
        const stream = new MarkdownStream(layout);
        const pieces = source.replaceAll('\n', '\r\n').match(new RegExp(`.{1,${size}}`, 'gs'));
        const rows = [...pieces.flatMap((piece) => stream.add(piece)), ...stream.end()];
        expect(rows).toEqual(renderBlocks(parse(source), layout));
        expect(rows.filter((row) => stringWidth(row) >= columns || /\p{Cc}/u.test(row))).toEqual([]);
      },
    );
    fc.assert(property, { seed: 10, numRuns: 150 });
  });

  it.each(['>'.repeat(15_000), '- '.repeat(7000), '*a '.repeat(9000), '['.repeat(50_000)])(
    'loses nothing of absurd text %#',
    (text) => {
      const stream = new MarkdownStream(new Layout(false, () => 80));
      expect([...stream.add(text), ...stream.end()].join('').replaceAll(' ', '')).toBe(text.replaceAll(' ', ''));
    },
  );
});

describe('the diff in a question', () => {
  const before = 'one\ntwo\ntwo\nthree\n';
  const changes = [
    { oldText: 'one\ntwo', newText: '$&' },
    { oldText: 'three', newText: '3' },
  ];

  it.each([
    ['fs.write_file', { path: 'a', content: 'one\nnew' }],
    ['fs.append_file', { path: 'a', content: 'four\n' }],
    ['fs.replace_in_file', { path: 'a', search: 'two', replace: '2\n2' }],
    ['fs.batch_write', { files: [{ path: 'a', content: 'other\n' }] }],
    ['coding.multi_file_edit', { edits: [{ file: 'a', changes }] }],
  ])('is what %s then does', async (toolName, input) => {
    const cwd = await folder({ a: before });
    const [{ lines }] = await diffsOf({ toolName, input }, cwd);
    await (await start({ cwd, tools: true })).callTool(toolName, input);
    expect(applyPatch(before, `${lines.join('\n')}\n`)).toBe(await readFile(join(cwd, 'a'), 'utf8'));
  });

  it.each([
    ['Edit', { file_path: 'a', old_string: 'two', new_string: 'ambiguous' }],
    ['fs.write_file', { path: 'a', content: 'AAAA', encoding: 'base64' }],
    ['fs.write_file', { path: 'binary', content: '' }],
    ['fs.write_file', { path: '.', content: '' }],
  ])('is left out where it would be a guess: %s %j', async (toolName, input) => {
    const cwd = await folder({ a: before, binary: Buffer.from([0xff, 0xfe]) });
    expect(await diffsOf({ toolName, input }, cwd)).toBeUndefined();
  });
});
