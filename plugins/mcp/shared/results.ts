import { isDeepStrictEqual } from 'node:util';
import { cutText, type ImagePart, isRecord, type ToolOutput } from 'toolpack-runtime/plugin';
import type { Fields } from './link.js';
import { itemsOf } from './pages.js';

const LONGEST_ODD_BLOCK = 1000;
/** An image of any other type makes model APIs refuse the whole request. */
const VIEWABLE = /^image\/(png|jpeg|gif|webp)$/;

/** What a model can take of a result. What it cannot is named, and stays whole in `value`. */
export function toOutput(result: Fields): ToolOutput {
  const { structuredContent: structured = null } = result;
  const blocks = itemsOf(result.content);
  const parts = blocks.flatMap(toParts);
  const texts = parts.filter((part) => typeof part === 'string');
  const images = parts.filter((part) => typeof part !== 'string');
  if (structured !== null && !repeats(structured, blocks)) texts.push(JSON.stringify(structured));
  return {
    type: 'tool_output',
    content: texts.join('\n'),
    isError: result.isError === true,
    value: { ...result, content: blocks },
    ...(images.length > 0 && { images }),
  };
}

function toParts(block: unknown): (string | ImagePart)[] {
  if (typeof block === 'string') return [block];
  const { type, text, data, resource, uri, name, mimeType, description } = isRecord(block) ? block : ({} as Fields);
  if (typeof text === 'string') return [text];
  if (typeof data === 'string' && (type === 'image' || type === 'audio' || mimeType)) return [binary(data, mimeType)];
  if (type === 'resource_link')
    return [`[Resource link: ${[uri, name, mimeType, description].filter(Boolean).join(', ')}]`];
  if (isRecord(resource)) {
    const body = typeof resource.blob === 'string' && binary(resource.blob, resource.mimeType);
    return [`[Resource: ${resource.uri}]`, typeof resource.text === 'string' ? resource.text : body || '[No content]'];
  }
  return [`[A block of an unknown form: ${cutText(JSON.stringify(block), LONGEST_ODD_BLOCK)}]`];
}

function binary(data: string, givenType: unknown): string | ImagePart {
  const mimeType = typeof givenType === 'string' ? givenType : 'application/octet-stream';
  const isBase64 = !/[^\w+/=\s-]/.test(data);
  if (!isBase64) return `[Data of ${mimeType} that is not base64, and cannot be shown]`;
  if (VIEWABLE.test(mimeType)) return { type: 'image', source: { type: 'data', data, mimeType } };
  if (/^text\/|[/+](json|xml)$/.test(mimeType)) return Buffer.from(data, 'base64').toString();
  return `[${Buffer.byteLength(data, 'base64')} bytes of ${mimeType}, which cannot be shown]`;
}

/** Servers usually give the same result twice, as JSON text or wrapped in one field, and the model would pay for both. */
function repeats(structured: unknown, blocks: readonly unknown[]): boolean {
  const fields = isRecord(structured) ? Object.values(structured) : [];
  const forms = [structured, ...(fields.length === 1 ? fields : [])];
  const texts = blocks.flatMap((block) => (isRecord(block) && typeof block.text === 'string' ? [block.text] : []));
  const plain = [blocks, ...texts, ...texts.map(parsed)];
  return forms.some((form) => plain.some((other) => isDeepStrictEqual(form, other)));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
