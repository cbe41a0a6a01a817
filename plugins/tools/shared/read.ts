import { isUtf8 } from 'node:buffer';
import { type FileHandle, open } from 'node:fs/promises';
import type { ImagePart, ToolContext } from 'toolpack-runtime/plugin';
import { converterFor, type Format, formatOf, isUtf8Name, spellsBytes } from './encodings.js';
import { listFolder, marked } from './folders.js';
import { type Page, type Range, takePage } from './page.js';
import { isPdf, LARGEST_PDF_MB } from './pdf.js';
import { existing, existingFile, type Place } from './places.js';
import { roomIn } from './results.js';

/** The most that every model API accepts, once it is in base64. */
export const LARGEST_IMAGE_MB = 3.75;
/** Counting the lines of a larger file would take longer than the read itself. */
const LARGEST_COUNTED_MB = 64;
/** Enough for a line number and some characters, so that paging always gets on. */
const SMALLEST_PAGE = 100;
const CHUNK_BYTES = 256 * 1024;

const IMAGE_SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

export interface Reading {
  /** What the model reads, notes included. */
  readonly content: string;
  readonly images?: ImagePart[];
  /** Only for text. */
  readonly page?: Page;
}

export interface ReadOptions extends Partial<Range> {
  readonly encoding?: string;
  /** Adds a note when lines follow `last`. */
  readonly tellsOfRest?: boolean;
  /** Says how to go on from a line, counted from 1, and a number of bytes into it. */
  readonly resume: (line: number, skip: number) => string;
}

/** Reads as much of a file as a result holds, in memory that does not grow with the file. */
export async function read(place: Place, context: ToolContext, options: ReadOptions): Promise<Reading> {
  const { encoding } = options;
  const { signal, run } = context;
  const budget = Math.max(options.budget ?? roomIn(context), SMALLEST_PAGE);
  // A model that reads a folder wants to know what is in it.
  if (run.entries.length > 0 && (await existing(place)).isDirectory())
    throw new Error(`${place.name} is a folder. ${await contentsOf(place, signal)}`);
  const { size } = await existingFile(place);
  const file = await open(place.real);
  try {
    if (spellsBytes(encoding)) {
      const most = Math.floor(budget / (encoding?.toLowerCase() === 'hex' ? 2 : 4 / 3));
      if (size > most) throw new Error(`${place.name} has ${size} bytes, and a result holds ${most} in ${encoding}.`);
      return { content: (await file.readFile()).toString(encoding as BufferEncoding) };
    }
    const head = await readHead(file);
    const mimeType = Object.entries(IMAGE_SIGNATURES).find(([, signature]) =>
      signature.test(head.toString('hex', 0, 12)),
    )?.[0];
    if (mimeType) {
      const content = `${place.name} is an image (${mimeType}, ${size} bytes).`;
      if (size > LARGEST_IMAGE_MB * 2 ** 20)
        return { content: `${content} Only images up to ${LARGEST_IMAGE_MB} MB are shown.` };
      return {
        content,
        images: [
          { type: 'image', source: { type: 'data', mimeType, data: (await file.readFile()).toString('base64') } },
        ],
      };
    }
    const format = formatOf(head, encoding);
    const pdfText =
      isPdf(head) &&
      size <= LARGEST_PDF_MB * 2 ** 20 &&
      (await run.use('pdf').textOf(await file.readFile(), place.name, signal));
    if (format.isBinary && !pdfText) {
      return {
        content: `${place.name} is a binary file (${size} bytes). If it is text, pass its encoding, such as utf-16le.`,
      };
    }
    const { first = 1, last = Number.POSITIVE_INFINITY, skip = 0, numbered = false } = options;
    const countAll = size <= LARGEST_COUNTED_MB * 2 ** 20;
    const chunks = pdfText ? [Buffer.from(pdfText)] : utf8Chunks(file, format, signal);
    const page = await takePage(chunks, { first, last, skip, numbered, budget }, countAll);
    if (page.lines === 0 && first > 1) throw new Error(`${place.name} ends at line ${page.total}.`);
    return { content: withNotes(page, options), page };
  } finally {
    await file.close();
  }
}

const MOST_NAMES = 100;

async function contentsOf({ real }: Place, signal: AbortSignal): Promise<string> {
  const names = (await listFolder(real, 1, signal)).map(({ name, type }) => marked(name, type)).sort();
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  return names.length > 0 ? `It holds: ${names.slice(0, MOST_NAMES).join(', ')}${more}` : 'It is empty.';
}

export async function readHead(file: FileHandle): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(8000), position: 0 });
  return buffer.subarray(0, bytesRead);
}

/** Each chunk is valid only until the next is asked for. */
async function* utf8Chunks(file: FileHandle, { encoding, start }: Format, signal: AbortSignal): AsyncGenerator<Buffer> {
  const decoder = isUtf8Name(encoding) ? undefined : (await converterFor(encoding)).getDecoder(encoding);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = start; ; ) {
    signal.throwIfAborted();
    const { bytesRead } = await file.read({ buffer, position });
    if (bytesRead === 0) break;
    position += bytesRead;
    const chunk = buffer.subarray(0, bytesRead);
    yield decoder ? Buffer.from(decoder.write(chunk)) : chunk;
  }
  yield Buffer.from(decoder?.end() ?? '');
}

function withNotes(
  { bytes, next, total }: Page,
  { resume, numbered, last = Number.POSITIVE_INFINITY, tellsOfRest }: ReadOptions,
): string {
  if (total === 0 && numbered) return '[The file is empty.]';
  const notes: string[] = [];
  if (!isUtf8(bytes)) {
    notes.push(
      "[Bytes that are not UTF-8 show as \ufffd. To read them, pass the file's encoding, such as windows-1252.]",
    );
  }
  if (next) {
    const where = `${next.skip > 0 ? 'inside' : 'before'} line ${next.line}${total ? ` of ${total}` : ''}`;
    notes.push(`[Cut ${where}. ${resume(next.line, next.skip)}]`);
  } else if (tellsOfRest && total !== undefined && last < total) {
    notes.push(`[The file has ${total} lines.]`);
  }
  const text = bytes.toString();
  return [notes.length > 0 ? text.replace(/\n$/, '') : text, ...notes].join('\n');
}
