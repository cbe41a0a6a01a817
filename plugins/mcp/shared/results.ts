import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import type { ImagePart, ToolOutput } from 'toolpack-runtime/plugin';

/** An image of any other type makes model APIs refuse the whole request. */
const VIEWABLE = /^image\/(png|jpeg|gif|webp)$/;

/** What a model can take of a result. What it cannot is named, and stays whole in `value`. */
export function toOutput(result: CallToolResult): ToolOutput {
  const { content: blocks, structuredContent, isError = false } = result;
  const parts = blocks.flatMap(toParts);
  const texts = parts.filter((part) => typeof part === 'string');
  const images = parts.filter((part) => typeof part !== 'string');
  if (structuredContent && !repeats(structuredContent, blocks)) texts.push(JSON.stringify(structuredContent));
  return {
    type: 'tool_output',
    content: texts.join('\n'),
    isError,
    value: result,
    ...(images.length > 0 && { images }),
  };
}

function toParts(block: ContentBlock): (string | ImagePart)[] {
  switch (block.type) {
    case 'text':
      return [block.text];
    case 'resource_link':
      return [
        `[Resource link: ${[block.uri, block.name, block.mimeType, block.description].filter(Boolean).join(', ')}]`,
      ];
    case 'resource': {
      const { resource } = block;
      const body = 'text' in resource ? resource.text : binary(resource.blob, resource.mimeType);
      return [`[Resource: ${resource.uri}]`, body];
    }
    default:
      return [binary(block.data, block.mimeType)];
  }
}

function binary(data: string, mimeType: string = 'application/octet-stream'): string | ImagePart {
  if (VIEWABLE.test(mimeType)) return { type: 'image', source: { type: 'data', data, mimeType } };
  if (/^text\/|[/+](json|xml)$/.test(mimeType)) return Buffer.from(data, 'base64').toString();
  return `[${Buffer.byteLength(data, 'base64')} bytes of ${mimeType}, which cannot be shown]`;
}

/** Servers usually give the same result twice, as JSON text or wrapped in one field, and the model would pay for both. */
function repeats(structured: Record<string, unknown>, blocks: readonly ContentBlock[]): boolean {
  const fields = Object.values(structured);
  const forms = [structured, ...(fields.length === 1 ? fields : [])];
  const plain = [blocks, ...blocks.flatMap((block) => (block.type === 'text' ? [block.text, parsed(block.text)] : []))];
  return forms.some((form) => plain.some((other) => isDeepStrictEqual(form, other)));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
