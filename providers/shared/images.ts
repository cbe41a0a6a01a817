import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { ImagePart, ImageSource, ProviderCall } from 'toolpack-runtime/plugin';
import { InvalidRequestError, messageOf } from 'toolpack-runtime/plugin';

/** An image that is ready to send. `url` is a data URL, unless the server is to download it. */
export interface Image {
  readonly type: 'image';
  readonly url: string;
  readonly mimeType: string;
  /** Base64. */
  readonly data: string;
  readonly detail?: ImagePart['detail'];
}

const MAX_IMAGE_BYTES = 32 * 1024 * 1024;

/** File names and content types often lie, and APIs refuse an image that is not what it is said to be. */
const SIGNATURES: Readonly<Record<string, RegExp>> = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

export async function loadImage({ source, detail }: ImagePart, passUrls: boolean, call: ProviderCall): Promise<Image> {
  if (passUrls && source.type === 'url' && /^https?:/i.test(source.url)) {
    return { type: 'image', url: source.url, mimeType: '', data: '', detail };
  }
  try {
    const bytes = await bytesOf(source, call);
    if (bytes.length > MAX_IMAGE_BYTES) throw new Error('It is larger than 32 MB.');
    const start = bytes.toString('latin1', 0, 12);
    const stated = source.type === 'data' && Object.hasOwn(SIGNATURES, source.mimeType) ? source.mimeType : undefined;
    const mimeType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type]?.test(start)) ?? stated;
    if (!mimeType) throw new Error('It is not a PNG, JPEG, GIF or WebP image.');
    const data = bytes.toString('base64');
    return { type: 'image', url: `data:${mimeType};base64,${data}`, mimeType, data, detail };
  } catch (error) {
    call.signal.throwIfAborted();
    const where = source.type === 'file' ? source.path : source.type === 'url' ? source.url.slice(0, 200) : 'data';
    throw new InvalidRequestError(`Cannot use the image ${where}: ${messageOf(error)}`, error);
  }
}

async function bytesOf(source: ImageSource, { use, signal }: ProviderCall): Promise<Buffer> {
  if (source.type === 'data') return fromBase64(source.data);
  if (source.type === 'file') {
    return buffer(createReadStream(resolve(use('host').cwd, source.path), { end: MAX_IMAGE_BYTES, signal }));
  }
  if (/^data:/i.test(source.url)) return fromBase64(source.url);
  const response = await use('network').fetch(source.url, { signal, maxBytes: MAX_IMAGE_BYTES });
  const bytes = await response.bytes();
  if (response.status >= 400) throw new Error(`The server answered ${response.status}.`);
  return Buffer.from(bytes);
}

function fromBase64(textOrUrl: string): Buffer {
  return Buffer.from(textOrUrl.slice(textOrUrl.indexOf(',') + 1), 'base64');
}
