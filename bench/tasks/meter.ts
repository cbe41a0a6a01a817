import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Request {
  readonly bytes: number;
  readonly promptTokens: number;
}

export interface Meter {
  readonly baseUrl: string;
  /** Those of the present task. Empty it before the next. */
  readonly requests: Request[];
  close(): void;
}

const MOST_REQUESTS = 5;
const SAME_FOR_ALL = { temperature: 0, max_tokens: 200, max_completion_tokens: undefined };

/** Stands between a command and a Chat Completions server, gives every request the same limits, and counts it. */
export async function startMeter(server: string): Promise<Meter> {
  const requests: Request[] = [];
  const meter = createServer(async (request, response) => {
    const sent = await buffer(request);
    if (request.method !== 'POST') return response.writeHead(404).end();
    if (requests.length === MOST_REQUESTS) return response.writeHead(400).end('{"error":{"message":"Out of turns."}}');
    const body = { ...JSON.parse(String(sent)), ...SAME_FOR_ALL, stream_options: { include_usage: true } };
    const headers = { 'content-type': 'application/json' };
    const reply = await fetch(`${server}/v1/chat/completions`, { method: 'POST', headers, body: JSON.stringify(body) });
    const text = await reply.text();
    requests.push({ bytes: sent.length, promptTokens: Number(/"prompt_tokens": ?(\d+)/.exec(text)?.[1] ?? 0) });
    return response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' }).end(text);
  });
  await once(meter.listen(0, '127.0.0.1'), 'listening');
  return {
    baseUrl: `http://127.0.0.1:${(meter.address() as AddressInfo).port}/v1`,
    requests,
    close: () => meter.close(),
  };
}
