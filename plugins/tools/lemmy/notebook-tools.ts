import { stripVTControlCharacters } from 'node:util';
import { choice, type ImagePart, object, text } from 'toolpack-runtime/plugin';
import { Captured } from '../shared/captured.js';
import { changeFiles, readWhole, textChange } from '../shared/changes.js';
import { editableText } from '../shared/encodings.js';
import { tool } from '../shared/pack.js';
import { locate, locateToWrite } from '../shared/places.js';
import { LARGEST_IMAGE_MB } from '../shared/read.js';
import { listing, output, roomIn } from '../shared/results.js';
import { type CellOutput, joined, Notebook } from './notebook.js';

const MOST_IMAGES = 4;
const OUTPUT_CHARS = 2000;
const notebookPath = text('The .ipynb file');

function outputText({ text, data = {}, ename, evalue, traceback }: CellOutput): string {
  if (ename) return stripVTControlCharacters(traceback?.join('\n') || `${ename}: ${evalue}`);
  return stripVTControlCharacters(joined(text ?? data['text/plain'] ?? `[${Object.keys(data).join(', ')}]`));
}

function outputImages({ data: bundle = {} }: CellOutput): ImagePart[] {
  const mimeType = ['image/png', 'image/jpeg'].find((type) => bundle[type]);
  const data = mimeType && joined(bundle[mimeType]).replace(/\s/g, '');
  if (!data || Buffer.byteLength(data, 'base64') > LARGEST_IMAGE_MB * 2 ** 20) return [];
  return [{ type: 'image', source: { type: 'data', mimeType, data } }];
}

export const notebookReadTool = tool({
  name: 'NotebookRead',
  category: 'notebook',
  description: `Read the cells of a Jupyter notebook, with ${OUTPUT_CHARS} characters of each one's output and the first ${MOST_IMAGES} images.`,
  effects: ['read'],
  parameters: object(
    { notebook_path: notebookPath },
    { cell_id: text('Only this cell, with more of its output. An id, or a position from 0') },
  ),
  async execute({ notebook_path, cell_id }, context) {
    const { text } = await editableText(await readWhole(await locate(context.workspace, notebook_path)), notebook_path);
    const notebook = await Notebook.parse(text, notebook_path);
    const only = cell_id === undefined ? undefined : notebook.indexOf(cell_id);
    const cells = notebook.cells
      .map(({ cell_type, source, outputs = [] }, index) => ({
        id: notebook.idOf(index),
        cell_type,
        source: joined(source),
        outputs,
      }))
      .filter((_cell, index) => only === undefined || index === only);

    const [room, advice] =
      only === undefined ? [OUTPUT_CHARS, 'Pass cell_id.'] : [Math.ceil(roomIn(context) / 2), 'Use Read on the file.'];
    const lines = cells.flatMap(({ id, cell_type, source, outputs }) => {
      const printed = new Captured(room);
      for (const each of outputs) printed.add(outputText(each).replace(/\n?$/, '\n'));
      const shown = outputs.length > 0 ? ['--- output', printed.text(room, advice).trimEnd()] : [];
      return [`=== ${id} (${cell_type})`, ...source.split('\n'), ...shown];
    });
    const images = cells.flatMap(({ outputs }) => outputs.flatMap(outputImages)).slice(0, MOST_IMAGES);
    const total = notebook.cells.length;
    const content =
      listing(context, lines, `The notebook has ${total} cells. ${advice}`) || 'The notebook has no cells.';
    return output(content, { notebook_path, cells, total_cells: total }, images.length > 0 ? { images } : {});
  },
});

export const notebookEditTool = tool({
  name: 'NotebookEdit',
  category: 'notebook',
  description: 'Replace, insert or delete one cell of a Jupyter notebook. A replaced cell loses its outputs.',
  effects: ['write'],
  parameters: object(
    { notebook_path: notebookPath, new_source: text("The cell's whole source. Ignored when deleting") },
    {
      cell_id: text('An id, or a position from 0. A new cell goes after it, or first without it'),
      cell_type: choice("Default: the cell's own, or code", ['code', 'markdown']),
      edit_mode: choice('', ['replace', 'insert', 'delete'], { default: 'replace' }),
    },
  ),
  async execute({ notebook_path, new_source, cell_id, cell_type, edit_mode }, { workspace, signal }) {
    if (cell_id === undefined && edit_mode !== 'insert')
      throw new Error(`Pass the cell_id of the cell to ${edit_mode}.`);
    let id = cell_id;
    const change = async (text: string): Promise<string> => {
      const notebook = await Notebook.parse(text, notebook_path);
      const index = cell_id === undefined ? -1 : notebook.indexOf(cell_id);
      if (edit_mode === 'delete') return notebook.deleted(index);
      if (edit_mode === 'replace')
        return notebook.replaced(index, cell_type ?? notebook.cells[index]?.cell_type ?? 'code', new_source);
      const result = notebook.inserted(index + 1, cell_type ?? 'code', new_source);
      id = result.id;
      return result.text;
    };
    await changeFiles([textChange(await locateToWrite(workspace, notebook_path), change)], signal);
    const done = { replace: 'Replaced', insert: 'Inserted', delete: 'Deleted' }[edit_mode];
    return output(`${done} cell ${id} in ${notebook_path}`, { notebook_path, cell_id: id, edit_mode });
  },
});
