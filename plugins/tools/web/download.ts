import type { Fetched, FetchOptions, ToolContext } from 'toolpack-runtime/plugin';
import { binaryNote, decodeBody, mediaType, statusLine } from '../shared/http-body.js';
import { isPdf } from '../shared/pdf.js';

export interface Address {
  readonly url: string;
  readonly timeout: number;
  readonly headers?: FetchOptions['headers'];
}

export interface Downloaded {
  /** Where the redirects ended. */
  readonly url: string;
  readonly text: string;
  readonly isHtml: boolean;
}

const LARGEST_PAGE = 10 * 2 ** 20;

/** Rejects on an error status, since what such a page says is not what was asked for. */
export async function get(
  { url, timeout, headers }: Address,
  { run, signal }: ToolContext,
  maxBytes: number = LARGEST_PAGE,
): Promise<{ response: Fetched; bytes: Uint8Array }> {
  const response = await run.use('network').fetch(url, { headers, signal, timeoutMs: timeout, maxBytes, run });
  const bytes = await response.bytes();
  if (response.status >= 300) throw new Error(`${statusLine(response)} from ${response.url}`);
  return { response, bytes };
}

export async function getText(address: Address, context: ToolContext): Promise<Downloaded> {
  const { response, bytes } = await get(address, context);
  if (isPdf(bytes)) {
    return {
      url: response.url,
      text: await context.run.use('pdf').textOf(bytes, response.url, context.signal),
      isHtml: false,
    };
  }
  const text = decodeBody(response, bytes);
  if (text === undefined) throw new Error(`${response.url} is ${binaryNote(response, bytes)}`);
  const type = mediaType(response);
  return { url: response.url, text, isHtml: type ? type.includes('html') : /^\s*</.test(text) };
}
