import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { Layout } from '../../cli/chat/layout.js';
import { parse, renderBlocks } from '../../cli/chat/markdown.js';
import { MarkdownStream } from '../../cli/chat/markdown-stream.js';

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
