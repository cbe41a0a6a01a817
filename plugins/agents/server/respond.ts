import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { HttpAnswer, Kernel, Lease, Logger } from 'toolpack-runtime/plugin';
import { messageOf, untilAborted } from 'toolpack-runtime/plugin';

export const pathOf = ({ url = '/' }: IncomingMessage): string => url.replace(/\?.*/s, '');

const statusAnswer = (code: number, status: string): HttpAnswer => ({
  status: code,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify({ status }),
});

/** Answers `/health` itself, and any other HTTP request through the `httpRequest` hook. Never rejects. */
export async function respond(
  request: IncomingMessage,
  response: ServerResponse,
  { kernel, log, isDraining }: { kernel: Kernel; log: Logger; isDraining: boolean },
): Promise<void> {
  const { method = 'GET', url = '/', headers } = request;
  const path = pathOf(request);
  if (path === '/health') {
    const trouble = isDraining || kernel.signal.aborted ? 'draining' : kernel.use('store').isStuck && 'store_stuck';
    return send(response, trouble ? statusAnswer(503, trouble) : statusAnswer(200, 'ok'), log);
  }

  const closed = new AbortController();
  response.on('close', () => closed.abort());
  // Held to the last byte, so that a reload does not dispose of the plugin under its own stream.
  let lease: Lease | undefined;
  try {
    lease = kernel.lease();
    const query = new URLSearchParams(url.slice(path.length));
    const answer = await lease.call('httpRequest', {
      method,
      path,
      query,
      headers,
      body: request,
      signal: closed.signal,
    });
    // A stream that is stuck in an await must not keep the lease once its client has gone.
    await untilAborted(send(response, answer ?? statusAnswer(404, 'not found'), log), closed.signal);
  } catch (error) {
    if (closed.signal.aborted) return;
    log.error(`An HTTP request failed: ${messageOf(error)}`);
    await send(response, statusAnswer(500, 'failed'), log);
  } finally {
    lease?.release();
  }
}

async function send(
  response: ServerResponse,
  { status = 200, headers, body: given }: HttpAnswer,
  log: Logger,
): Promise<void> {
  // The body of a fetched response is null when it has none.
  const body = given ?? '';
  if (typeof body === 'string' || !(Symbol.asyncIterator in body)) {
    // First, so that a body of the wrong type fails while the status can still change.
    const bytes = Buffer.from(body);
    return void response.writeHead(status, STATUS_CODES[status], headers).end(bytes);
  }
  response.writeHead(status, STATUS_CODES[status], headers).flushHeaders();
  // Nothing of a body is sent for HEAD, so an endless one would be read at full speed.
  if (response.req.method === 'HEAD') response.end();
  // A failure cuts the connection, which is how the client can tell that the body is not whole.
  await pipeline(body, response).catch((error: NodeJS.ErrnoException) => {
    const hasClientLeft = error.code === 'ERR_STREAM_PREMATURE_CLOSE' || error.name === 'AbortError';
    if (!hasClientLeft && response.req.method !== 'HEAD') log.error(`An HTTP answer broke off: ${messageOf(error)}`);
  });
}
