import { flag, list, number, object, text } from 'toolpack-runtime/plugin';
import { changeFiles, LARGEST_EDIT_MB } from '../shared/changes.js';
import { edit, editFile } from '../shared/edit.js';
import { encodingParameter } from '../shared/encodings.js';
import { listFolder, marked } from '../shared/folders.js';
import { atAnyDepth, pathsMatching } from '../shared/matching.js';
import { tool } from '../shared/pack.js';
import { locate, locateFolder, locateToWrite } from '../shared/places.js';
import { previewOf } from '../shared/preview.js';
import { LARGEST_IMAGE_MB, read } from '../shared/read.js';
import type { Replacement } from '../shared/replace.js';
import { counted, listing, output } from '../shared/results.js';

const file = text('The file');
const strings = {
  old_string: text('The exact text, without the line numbers that Read adds'),
  new_string: text('What takes its place'),
};
const replaceAll = flag('Replace every occurrence. Otherwise there must be exactly one', { default: false });

function replacement(edit: { old_string: string; new_string: string; replace_all: boolean }): Replacement {
  if (edit.old_string === edit.new_string) throw new Error('old_string and new_string are the same.');
  return { search: edit.old_string, replace: edit.new_string, all: edit.replace_all };
}

export const readTool = tool({
  name: 'Read',
  category: 'filesystem',
  description: `Read numbered lines from a file of any size, a page at a time, or see a PNG, JPEG, GIF or WebP image of up to ${LARGEST_IMAGE_MB} MB.`,
  effects: ['read'],
  parameters: object(
    { file_path: file },
    {
      offset: number('How many lines to skip', { minimum: 0 }),
      limit: number('The most lines to read', { minimum: 1 }),
      skip_bytes: number('To go on inside a very long first line', { minimum: 0 }),
      encoding: encodingParameter,
    },
  ),
  async execute({ file_path, offset = 0, limit = Number.POSITIVE_INFINITY, skip_bytes = 0, encoding }, context) {
    const first = Math.floor(offset) + 1;
    const range = { first, last: first + Math.floor(limit) - 1, skip: Math.floor(skip_bytes), numbered: true };
    const resume = (line: number, skip: number): string =>
      `Go on with offset ${line - 1}${skip > 0 ? `, skip_bytes ${skip}` : ''}.`;
    const { content, images, page } = await read(await locate(context.workspace, file_path), context, {
      ...range,
      encoding,
      resume,
    });
    const lines = page?.lines ?? 0;
    const value = {
      file_path,
      total_lines: page?.total,
      lines_read: lines,
      start_line: first,
      end_line: first + lines - 1,
      content,
    };
    return output(content, value, { images });
  },
});

export const writeTool = tool({
  name: 'Write',
  category: 'filesystem',
  description: 'Create a file, and any missing folders, or replace all of its content. To change a part, use Edit.',
  effects: ['write'],
  parameters: object({ file_path: file, content: text('The whole content') }),
  preview: async ({ file_path, content }, { workspace }) =>
    previewOf([{ place: await locateToWrite(workspace, file_path), to: Buffer.from(content) }]),
  async execute({ file_path, content }, { workspace, signal }) {
    const bytes = Buffer.from(content);
    await changeFiles([{ place: await locateToWrite(workspace, file_path), to: bytes }], signal);
    const lines = content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
    return output(`Wrote ${counted(lines, 'line')} to ${file_path}`, {
      file_path,
      bytes_written: bytes.length,
      lines_written: lines,
    });
  },
});

export const editTool = tool({
  name: 'Edit',
  category: 'filesystem',
  description: `Replace exact text in a file of up to ${LARGEST_EDIT_MB} MB. Give enough of it to be unique.`,
  effects: ['write'],
  parameters: object({ file_path: file, ...strings }, { replace_all: replaceAll, encoding: encodingParameter }),
  preview: async ({ file_path, encoding, ...wanted }, { workspace }) =>
    previewOf([edit(await locateToWrite(workspace, file_path), [replacement(wanted)], encoding)]),
  async execute({ file_path, encoding, ...wanted }, context) {
    const count = await editFile(context, file_path, [replacement(wanted)], encoding);
    return output(`Made ${counted(count, 'replacement')} in ${file_path}`, { file_path, replacements_made: count });
  },
});

export const multiEditTool = tool({
  name: 'MultiEdit',
  category: 'filesystem',
  description: 'Make several edits to one file: all or none. Each sees the result of those before it.',
  effects: ['write'],
  parameters: object(
    { file_path: file, edits: list('', object(strings, { replace_all: replaceAll }), { minItems: 1, maxItems: 1000 }) },
    { encoding: encodingParameter },
  ),
  preview: async ({ file_path, edits, encoding }, { workspace }) =>
    previewOf([edit(await locateToWrite(workspace, file_path), edits.map(replacement), encoding)]),
  async execute({ file_path, edits, encoding }, context) {
    const count = await editFile(context, file_path, edits.map(replacement), encoding);
    const value = { file_path, total_edits: edits.length, total_replacements: count };
    return output(`Made ${counted(count, 'replacement')} in ${file_path}`, value);
  },
});

export const lsTool = tool({
  name: 'LS',
  category: 'filesystem',
  description: 'List a folder. Folders end in / and symlinks in @.',
  effects: ['read'],
  parameters: object({ path: text('The folder') }, { ignore: list('Globs of names to leave out', text('')) }),
  async execute({ path, ignore = [] }, context) {
    const { workspace, signal } = context;
    const entries = await listFolder((await locateFolder(workspace, path)).real, 1, signal);
    const ignored = await pathsMatching(
      atAnyDepth(ignore),
      entries.map(({ name }) => name),
      signal,
    );
    const items = entries.filter(({ name }) => !ignored.has(name)).map(({ name, type }) => ({ name, type }));
    const content =
      listing(
        context,
        items.map(({ name, type }) => marked(name, type)),
        'Use Glob.',
      ) || `${path} is empty.`;
    return output(content, { path, items, total_items: items.length });
  },
});
