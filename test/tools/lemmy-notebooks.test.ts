import { describe, expect, it } from '@jest/globals';
import { PNG, workspace } from './fs-support.js';

const notebook_path = 'n.ipynb';
const outputs = [
  { output_type: 'stream', name: 'stdout', text: ['1\n'] },
  { output_type: 'display_data', data: { 'image/png': PNG }, metadata: {} },
  { output_type: 'error', ename: 'E', evalue: 'v', traceback: ['\u001b[31mE: v\u001b[0m'] },
];
const cells = [
  { attachments: {}, cell_type: 'markdown', id: 'intro', metadata: {}, source: '# Title' },
  {
    cell_type: 'code',
    execution_count: 3,
    id: 'calc',
    metadata: { scale: 'FLOAT' },
    outputs,
    source: ['x = 1\n', 'x'],
  },
];
/** As Jupyter saves it, with numbers that JavaScript would not print back. */
const saved = (cells, minor = 5) =>
  `${JSON.stringify({ cells, metadata: { seed: 'BIG' }, nbformat: 4, nbformat_minor: minor }, null, 1)}\n`
    .replace('"FLOAT"', '1.0')
    .replace('"BIG"', '12345678901234567890');

describe('notebooks', () => {
  it('are read with their outputs and images', async () => {
    const { sdk, call } = await workspace({ [notebook_path]: saved(cells) });
    const { content, images } = await sdk.callTool('NotebookRead', { notebook_path });
    expect(content).toBe('=== intro (markdown)\n# Title\n=== calc (code)\nx = 1\nx\n--- output\n1\n[image/png]\nE: v');
    expect(images[0].source.data).toBe(PNG);
    expect(await call('NotebookRead', { notebook_path, cell_id: '0' })).toBe('=== intro (markdown)\n# Title');
  });

  it.each([
    ['LF', (text) => text],
    ['CRLF and a BOM', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ])('keep every other byte when a cell is replaced, with %s', async (_form, form) => {
    const { call, text } = await workspace({ [notebook_path]: form(saved(cells)) });
    await call('NotebookEdit', { notebook_path, cell_id: 'calc', new_source: 'é\ny' });
    expect(await text(notebook_path)).toBe(
      form(saved([cells[0], { ...cells[1], execution_count: null, outputs: [], source: ['é\n', 'y'] }])),
    );
  });

  it('keep only the fields that a changed cell type allows', async () => {
    const { call, text } = await workspace({ [notebook_path]: saved(cells) });
    await call('NotebookEdit', { notebook_path, cell_id: 'intro', cell_type: 'code', new_source: '' });
    await call('NotebookEdit', { notebook_path, cell_id: 'calc', cell_type: 'markdown', new_source: '' });
    expect(JSON.parse(await text(notebook_path)).cells.map(Object.keys)).toEqual([
      ['cell_type', 'execution_count', 'id', 'metadata', 'outputs', 'source'],
      ['cell_type', 'id', 'metadata', 'source'],
    ]);
  });

  it.each([
    [undefined, 0],
    ['intro', 1],
    ['calc', 2],
  ])('come back unchanged after inserting after %s and deleting again', async (after, index) => {
    const { call, value, text } = await workspace({ [notebook_path]: saved(cells) });
    const { cell_id } = await value('NotebookEdit', {
      notebook_path,
      cell_id: after,
      edit_mode: 'insert',
      cell_type: 'markdown',
      new_source: 'new',
    });
    expect(await text(notebook_path)).toBe(
      saved(cells.toSpliced(index, 0, { cell_type: 'markdown', id: cell_id, metadata: {}, source: ['new'] })),
    );
    await call('NotebookEdit', { notebook_path, cell_id, edit_mode: 'delete', new_source: '' });
    expect(await text(notebook_path)).toBe(saved(cells));
  });

  it('get no cell ids before nbformat 4.5', async () => {
    const { call, text } = await workspace({ [notebook_path]: saved([], 4) });
    await call('NotebookEdit', { notebook_path, edit_mode: 'insert', new_source: '' });
    expect(await text(notebook_path)).toBe(
      saved([{ cell_type: 'code', execution_count: null, metadata: {}, outputs: [], source: [] }], 4),
    );
    await call('NotebookEdit', { notebook_path, cell_id: 'cell-0', edit_mode: 'delete', new_source: '' });
    expect(await text(notebook_path)).toBe(saved([], 4));
  });

  it('refuse an unknown cell and a file that is no notebook', async () => {
    const { refusal } = await workspace({
      [notebook_path]: saved(cells),
      'old.ipynb': { nbformat: 3 },
      'cut.ipynb': '{',
    });
    expect(await refusal('NotebookEdit', { notebook_path, cell_id: '2', new_source: '' })).toMatch(
      /cells are: intro, calc/,
    );
    expect(await refusal('NotebookEdit', { notebook_path, new_source: '' })).toMatch(/Pass the cell_id/);
    for (const notebook_path of ['old.ipynb', 'cut.ipynb'])
      expect(await refusal('NotebookRead', { notebook_path })).toMatch(/not a notebook/);
  });
});
