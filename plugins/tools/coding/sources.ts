import { readFileSync } from 'node:fs';
import { cutText } from 'toolpack-runtime/plugin';
import { escapeStrayBytes, formatOf, isUtf8Name } from '../shared/encodings.js';

// Only the worker reads sources, so blocking here holds up nothing else.

/** The same text that an edit of the file starts from, so that offsets in one hold in the other. */
export function readSource(file: string): string {
  const bytes = readFileSync(file);
  const { encoding, start } = formatOf(bytes);
  if (!isUtf8Name(encoding)) return new TextDecoder(encoding).decode(bytes);
  const text = bytes.toString('utf8', start);
  return text.includes('\ufffd') ? escapeStrayBytes(bytes.subarray(start)) : text;
}

export function oneLine(source: string, length = 200): string {
  return cutText(source.trim().replace(/\s+/g, ' '), length).toWellFormed();
}
