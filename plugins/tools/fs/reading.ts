import { flag, integer, list, messageOf, object, text } from 'toolpack-runtime/plugin';
import { encodingParameter } from '../shared/encodings.js';
import { tool } from '../shared/pack.js';
import { locate } from '../shared/places.js';
import { type Reading, read } from '../shared/read.js';
import { output, roomIn } from '../shared/results.js';

const encoding = text('Such as utf-16le or windows-1252, or base64 for the bytes', { default: 'utf-8' });

const resume = (line: number, skip: number): string =>
  `Go on with fs_read_file_range, start_line ${line}${skip > 0 ? `, skip_bytes ${skip}` : ''}.`;

export const readFile = tool({
  name: 'fs.read_file',
  description:
    'Open any file of the project and inspect its contents: code, configuration, data, text, a PDF or an image.',
  effects: ['read'],
  core: ['path', 'offset', 'limit'],
  parameters: object(
    { path: text('The file to read') },
    {
      offset: integer('The first line, from 1', { minimum: 0 }),
      limit: integer('The most lines', { minimum: 0 }),
      line_numbers: flag(''),
      encoding,
    },
  ),
  async execute({ path, offset, limit, line_numbers: numbered, encoding }, context) {
    const first = offset || 1;
    // A model may not have been shown the other tool.
    const goesOnHere = offset !== undefined || context.run.entries.length > 0;
    const { content, images } = await read(await locate(context.workspace, path), context, {
      ...{ first, last: limit ? first + limit - 1 : undefined, numbered, encoding, tellsOfRest: true },
      resume: (line, skip) =>
        goesOnHere && skip === 0 ? `Go on with fs_read_file, offset ${line}.` : resume(line, skip),
    });
    return output(content, content, { images });
  },
});

export const readFileRange = tool({
  name: 'fs.read_file_range',
  description: 'Read numbered lines from a file of any size, a page at a time.',
  effects: ['read'],
  parameters: object(
    {
      path: text('The file'),
      start_line: integer('The first line, from 1', { minimum: 1 }),
      end_line: integer('The last line to include', { minimum: 1 }),
    },
    { skip_bytes: integer('To go on inside a very long first line', { minimum: 0 }), encoding: encodingParameter },
  ),
  async execute({ path, start_line: first, end_line: last, skip_bytes: skip, encoding }, context) {
    if (last < first) throw new Error(`end_line (${last}) is before start_line (${first}).`);
    const options = { first, last, skip, numbered: true, encoding, resume };
    const { content, images } = await read(await locate(context.workspace, path), context, options);
    return output(content, content, { images });
  },
});

export const batchRead = tool({
  name: 'fs.batch_read',
  description: 'Read several files, which share the room of one result.',
  effects: ['read'],
  parameters: object(
    { paths: list('The files', text(''), { minItems: 1, maxItems: 50 }) },
    { encoding, continueOnError: flag('Report a file that cannot be read, and go on', { default: true }) },
  ),
  async execute({ paths, encoding, continueOnError }, context) {
    const heading = (path: string): string => `==> ${path} <==\n`;
    const noteChars = 100;
    let failures = 0;
    const readOne = async (path: string, budget: number): Promise<Reading> => {
      try {
        return await read(await locate(context.workspace, path), context, { encoding, resume, budget });
      } catch (error) {
        if (!continueOnError) throw error;
        failures++;
        return { content: `[Failed: ${messageOf(error)}]` };
      }
    };

    // Files that fit in an equal share are taken whole, and the others divide what those leave.
    let room = roomIn(context) - paths.map(heading).join('').length - paths.length * noteChars;
    const readings: Reading[] = [];
    for (const path of paths) readings.push(await readOne(path, Math.floor(room / paths.length)));
    const cut = [...readings.keys()].filter((index) => readings[index]?.page?.next);
    for (const { content, page } of readings) if (!page?.next) room -= content.length;
    for (const [done, index] of cut.entries()) {
      const reading = await readOne(paths[index] as string, Math.floor(room / (cut.length - done)));
      readings[index] = reading;
      room -= reading.page?.bytes.length ?? 0;
    }

    const content = paths.map((path, index) => heading(path) + readings[index]?.content).join('\n');
    const images = readings.flatMap((reading) => reading.images ?? []);
    return output(content, content, { isError: failures === paths.length, ...(images.length > 0 && { images }) });
  },
});
