import { isUtf8 } from 'node:buffer';
import { text } from 'toolpack-runtime/plugin';

export const encodingParameter: { type: 'string' } = text('If it is not UTF-8, such as windows-1252');

const MARKS = {
  'utf-8': 'efbbbf',
  'utf-32le': 'fffe0000',
  'utf-32be': '0000feff',
  'utf-16le': 'fffe',
  'utf-16be': 'feff',
};

export const isUtf8Name = (encoding: string): boolean => /^utf-?8$/i.test(encoding);

/** These spell out bytes, so they suit any file. */
export const spellsBytes = (encoding = ''): boolean => /^(base64|hex)$/i.test(encoding);

export interface Format {
  readonly encoding: string;
  /** The length of the byte order mark. */
  readonly start: number;
  readonly isBinary: boolean;
}

/** The format of a file that begins with `head`. A byte order mark outranks what the caller says. */
export function formatOf(head: Buffer, encoding = 'utf-8'): Format {
  const begins = head.toString('hex', 0, 4);
  const marked = Object.entries(MARKS).find(([, mark]) => begins.startsWith(mark));
  if (marked) return { encoding: marked[0], start: marked[1].length / 2, isBinary: false };
  // The same test as git's.
  return { encoding, start: 0, isBinary: isUtf8Name(encoding) && head.subarray(0, 8000).includes(0) };
}

export async function converterFor(encoding: string): Promise<typeof import('iconv-lite')> {
  const { default: iconv } = await import('iconv-lite');
  if (iconv.encodingExists(encoding)) return iconv;
  throw new Error(`"${encoding}" is not a known encoding. Examples: utf-8, utf-16le, windows-1252, shift_jis, base64.`);
}

/** Refuses text that `encoding` cannot hold, where a plain conversion would drop or replace characters. */
export async function encode(content: string, encoding = 'utf-8'): Promise<Buffer> {
  if (isUtf8Name(encoding)) return Buffer.from(content);
  const iconv = await converterFor(encoding);
  const bytes = iconv.encode(content, encoding);
  const plain = (value: string): string => (spellsBytes(encoding) ? value.replace(/[\s=]/g, '').toLowerCase() : value);
  if (plain(iconv.decode(bytes, encoding, { stripBOM: false })) === plain(content)) return bytes;
  throw new Error(`The content has characters that do not exist in ${encoding}. Nothing was written.`);
}

/** Text that can be changed and saved without touching any other byte. */
export interface EditableText {
  readonly text: string;
  toBytes(text: string): Promise<Buffer>;
}

export async function editableText(bytes: Buffer, name: string, givenEncoding?: string): Promise<EditableText> {
  const { encoding, start, isBinary } = formatOf(bytes, givenEncoding);
  if (isBinary) throw new Error(`${name} is a binary file. If it is text, pass its encoding, such as utf-16le.`);
  const body = bytes.subarray(start);
  const marked = (changed: Buffer): Buffer => Buffer.concat([bytes.subarray(0, start), changed]);

  if (isUtf8Name(encoding)) {
    if (isUtf8(body)) return { text: body.toString(), toBytes: async (changed) => marked(Buffer.from(changed)) };
    const escaped = escapeStrayBytes(body);
    const isKnown = givenEncoding !== undefined || start > 0;
    return {
      text: escaped,
      async toBytes(changed) {
        const added = isKnown
          ? undefined
          : [...new Set(changed.match(/[^\0-\x7f]/gu))].find((c) => !escaped.includes(c));
        if (!added) return marked(restoreStrayBytes(changed));
        throw new Error(
          `${name} is not valid UTF-8, so "${added}" cannot be written safely. Pass the file's encoding.`,
        );
      },
    };
  }

  const iconv = await converterFor(encoding);
  const decoded = iconv.decode(body, encoding, { stripBOM: false });
  if (!iconv.encode(decoded, encoding).equals(body)) {
    throw new Error(`${name} is not valid ${encoding}, so saving it would change other bytes. Nothing was written.`);
  }
  return { text: decoded, toBytes: async (changed) => marked(await encode(changed, encoding)) };
}

// A byte that is not UTF-8 travels through an edit as a lone surrogate, as in Python's PEP 383.
const STRAY_BASE = 0xdc00;

export function escapeStrayBytes(bytes: Buffer): string {
  const sequences = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
  return bytes.toString('latin1').replace(sequences, (found) => {
    const sequence = Buffer.from(found, 'latin1');
    return isUtf8(sequence)
      ? sequence.toString()
      : String.fromCharCode(...[...sequence].map((byte) => STRAY_BASE + byte));
  });
}

function restoreStrayBytes(escaped: string): Buffer {
  const parts = escaped.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - STRAY_BASE) : Buffer.from(part))),
  );
}
