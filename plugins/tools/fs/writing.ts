import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { flag, list, object, type ToolDefinition, text, type Workspace } from 'toolpack-runtime/plugin';
import { type Change, changeBatch, changeFiles, withFoldersFor } from '../shared/changes.js';
import { edit } from '../shared/edit.js';
import { encode, encodingParameter, formatOf, spellsBytes } from '../shared/encodings.js';
import { whileLocked } from '../shared/locks.js';
import { tool } from '../shared/pack.js';
import { existing, locateToWrite, mustSuitFile } from '../shared/places.js';
import { previewOf } from '../shared/preview.js';
import { readHead } from '../shared/read.js';
import { counted, output } from '../shared/results.js';

const encoding = text('Such as utf-16le or windows-1252, or base64 if the content spells bytes', { default: 'utf-8' });

async function writing(
  workspace: Workspace,
  file: { path: string; content: string },
  encoding: string,
  createDirs = true,
): Promise<Change & { to: Buffer }> {
  const place = await locateToWrite(workspace, file.path);
  if (!createDirs) await existing({ real: dirname(place.real), name: `The folder of ${file.path}` });
  return { place, to: await encode(file.content, encoding) };
}

export const writeFile = tool({
  name: 'fs.write_file',
  description: 'Create a new file, or replace all of a file.',
  effects: ['write'],
  core: ['path', 'content'],
  parameters: object({ path: text('The file to write'), content: text('The text to write') }, { encoding }),
  preview: async (args, { workspace }) => previewOf([await writing(workspace, args, args.encoding)]),
  async execute(args, { workspace, signal }) {
    const change = await writing(workspace, args, args.encoding);
    await changeFiles([change], signal);
    return `Wrote ${counted(change.to.length, 'byte')} to ${args.path}`;
  },
});

export const appendFile = tool({
  name: 'fs.append_file',
  description: 'Add text to the end of a file. No line break is added.',
  effects: ['write'],
  core: ['path', 'content'],
  parameters: object({ path: text('The file'), content: text('The text to add') }, { encoding }),
  async preview(args, { workspace }) {
    const { place, to: added } = await writing(workspace, args, args.encoding);
    return previewOf([{ place, to: (present) => Buffer.concat([present, added]) }]);
  },
  async execute({ path, content, encoding }, { workspace, signal }) {
    const place = await locateToWrite(workspace, path);
    await mustSuitFile(place);
    // Not through a draft: a log may be huge, and another program may have it open.
    const append = async (): Promise<string> => {
      const asGiven = await encode(content, encoding);
      const file = await open(place.real, 'a+');
      try {
        const own = formatOf(await readHead(file), encoding).encoding;
        const bytes = spellsBytes(encoding) ? asGiven : await encode(content, own);
        await file.appendFile(bytes);
        return `Added ${counted(bytes.length, 'byte')} to ${path}`;
      } finally {
        await file.close();
      }
    };
    return withFoldersFor([place.real], () => whileLocked([place.real], signal, append));
  },
});

export const replaceInFile = (isCareful: boolean): ToolDefinition =>
  tool({
    name: 'fs.replace_in_file',
    description: 'Edit a file: change a value, a setting or any text in it.',
    effects: ['write'],
    core: ['path', 'search', 'replace'],
    parameters: object(
      {
        path: text('The file to edit'),
        search: text('The exact text to remove'),
        replace: text('The text to put there instead'),
      },
      { all: flag('Replace every occurrence', { default: !isCareful }), encoding: encodingParameter },
    ),
    preview: async ({ path, encoding, ...replacement }, { workspace }) =>
      previewOf([edit(await locateToWrite(workspace, path), [replacement], encoding)]),
    async execute({ path, encoding, ...replacement }, context) {
      const change = edit(
        await locateToWrite(context.workspace, path),
        [{ ...replacement, howToReplaceAll: 'pass all: true' }],
        encoding,
      );
      await changeFiles([change], context.signal);
      const done = `Replaced ${counted(change.count(), 'occurrence')} in ${path}`;
      return isCareful ? `${done}. It now reads:\n${await change.changedLines()}` : done;
    },
  });

export const batchWrite = tool({
  name: 'fs.batch_write',
  description: 'Create or replace several files.',
  effects: ['write'],
  parameters: object(
    {
      files: list('', object({ path: text('The file'), content: text('The whole content') }), {
        minItems: 1,
        maxItems: 1000,
      }),
    },
    {
      encoding,
      atomic: flag('Write all of the files or none', { default: true }),
      createDirs: flag('Create missing folders', { default: true }),
    },
  ),
  preview: async ({ files, encoding, createDirs }, { workspace }) =>
    previewOf(await Promise.all(files.map((file) => writing(workspace, file, encoding, createDirs)))),
  async execute({ files, encoding, atomic, createDirs }, { workspace, signal }) {
    const parts = files.map((file) => () => writing(workspace, file, encoding, createDirs));
    const failures = await changeBatch(parts, atomic, signal);
    const content = [`Wrote ${files.length - failures.length} of ${counted(files.length, 'file')}`, ...failures].join(
      '\n',
    );
    return output(content, content, { isError: failures.length > 0 });
  },
});
