import { STATUS_CODES } from 'node:http';
import { decodeBuffer } from 'encoding-sniffer';
import type { Fetched } from 'toolpack-runtime/plugin';

const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip|wasm))/;
const BOM_BYTES = 3;

export function mediaType({ headers }: Pick<Fetched, 'headers'>): string {
  return headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
}

export function statusLine({ status }: Pick<Fetched, 'status'>): string {
  return `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

/** A body in its own character set, found as a browser finds it. Gives nothing for a body that is not text. */
export function decodeBody(response: Pick<Fetched, 'headers'>, bytes: Uint8Array): string | undefined {
  const type = mediaType(response);
  if (BINARY_TYPE.test(type)) return undefined;
  const text = decodeBuffer(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/i.exec(response.headers['content-type'] ?? '')?.[1],
    defaultEncoding: 'utf-8',
    // Only markup declares its own character set. In JSON, a <meta> tag is just part of a string.
    maxBytes: /html|xml|octet-stream|^$/.test(type) ? 1024 : BOM_BYTES,
  });
  return text.slice(0, 1024).includes('\0') ? undefined : text;
}

export function binaryNote(response: Pick<Fetched, 'headers'>, bytes: Uint8Array): string {
  return `${bytes.length} bytes of ${mediaType(response) || 'binary data'}, which is not text. Save it with http_download.`;
}
