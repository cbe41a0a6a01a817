import { createReadStream } from 'node:fs';
import { basename, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { FilePart, Run, UserEntry } from 'toolpack-runtime/plugin';
import { InvalidRequestError, messageOf } from 'toolpack-runtime/plugin';

type Part = UserEntry['content'][number];

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const PDF = /^\s*%PDF-\d/;
const IMAGE = /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s;

/** The entry with each file as a PDF's data, an image or text. What a file holds decides, not its name or type. */
export async function readFiles(
  entry: UserEntry,
  run: Run,
  { keepsPdf, isNewest }: { keepsPdf: boolean; isNewest: boolean },
): Promise<UserEntry> {
  const read = async (part: Part): Promise<Part> => {
    if (part.type !== 'file') return part;
    const name = part.name || (part.source.type === 'file' ? basename(part.source.path) : 'file');
    try {
      return await partOf(await bytesOf(part, run), name, keepsPdf, run);
    } catch (error) {
      run.signal.throwIfAborted();
      const problem = `Cannot use the file ${name}: ${messageOf(error)}`;
      // Whoever has just sent it can mend that. In an older message it must not end the conversation.
      if (isNewest) throw new InvalidRequestError(problem, error);
      return { type: 'text', text: `[${problem}]` };
    }
  };
  return { ...entry, content: await Promise.all(entry.content.map(read)) };
}

async function bytesOf({ source }: FilePart, { use, signal }: Run): Promise<Buffer> {
  const bytes =
    source.type === 'data'
      ? Buffer.from(source.data.slice(source.data.indexOf(',') + 1), 'base64')
      : await buffer(createReadStream(resolve(use('host').cwd, source.path), { end: MAX_FILE_BYTES, signal }));
  if (bytes.length > MAX_FILE_BYTES) throw new Error('It is larger than 32 MB.');
  return bytes;
}

async function partOf(bytes: Buffer, name: string, keepsPdf: boolean, { use, signal }: Run): Promise<Part> {
  const start = bytes.toString('latin1', 0, 64);
  const source = (mimeType: string): FilePart['source'] => ({ type: 'data', data: bytes.toString('base64'), mimeType });
  if (IMAGE.test(start)) return { type: 'image', source: source(imageType(start)) };
  if (PDF.test(start) && keepsPdf) return { type: 'file', name, source: source('application/pdf') };
  const text = PDF.test(start) ? await use('pdf').textOf(new Uint8Array(bytes), name, signal) : await decode(bytes);
  return { type: 'text', text: `[${name}]\n${text}` };
}

const imageType = (start: string): string =>
  `image/${/PNG|GIF|WEBP/.exec(start.slice(0, 12))?.[0].toLowerCase() ?? 'jpeg'}`;

async function decode(bytes: Buffer): Promise<string> {
  const { decodeBuffer } = await import('encoding-sniffer');
  const text = decodeBuffer(bytes, { defaultEncoding: 'utf-8' });
  if (text.includes('\0')) throw new Error('It is not a PDF, a text file or a PNG, JPEG, GIF or WebP image.');
  return text;
}
