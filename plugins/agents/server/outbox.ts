import type { Socket } from 'node:net';
import { SDKError } from 'toolpack-runtime/plugin';
import type { WebSocket } from 'ws';
import { toErrorData } from '../shared/errors.js';
import { CLOSE, type RpcMessage, toRpcError } from '../shared/wire.js';

export function refusal(id: RpcMessage['id'], error: SDKError): RpcMessage {
  return { jsonrpc: '2.0', id, error: toRpcError(toErrorData(error)) };
}

/** Writes to one client, and cuts it off rather than keep more and more for it. It can reconnect and catch up. */
export class Outbox {
  constructor(
    private readonly socket: WebSocket,
    private readonly stream: Socket,
    private readonly maxBufferedBytes: number,
  ) {}

  send(message: RpcMessage | undefined): void {
    if (message && this.#hasRoom()) this.#write(encode(message));
  }

  /** The answers to a batch share a frame, so those that come when it is full are refused. */
  async sendBatch(
    requests: readonly unknown[],
    answerTo: (request: unknown) => Promise<RpcMessage | undefined>,
  ): Promise<void> {
    const problem = `The answers to a batch are more than ${this.maxBufferedBytes} bytes (server.maxBufferedBytes).`;
    let bytes = 0;
    const fit = (answer: RpcMessage): Buffer => {
      const json = Buffer.from(`,${encode(bytes > this.maxBufferedBytes ? tooLarge(answer, problem) : answer)}`);
      bytes += json.length;
      return json;
    };
    // No list of the answers themselves is kept, since together they may not fit in memory.
    const encoded = await Promise.all(
      requests.map((request) => answerTo(request).then((answer) => answer && fit(answer))),
    );
    if (bytes === 0 || !this.#hasRoom()) return;
    const frame = Buffer.concat([...encoded.filter((json) => json !== undefined), Buffer.from(']')]);
    // In place of the first comma.
    frame.write('[');
    this.#write(frame);
  }

  #hasRoom(): boolean {
    const { socket, maxBufferedBytes } = this;
    if (socket.readyState === socket.OPEN && socket.bufferedAmount > maxBufferedBytes)
      socket.close(CLOSE.tooSlow, `More than ${maxBufferedBytes} bytes are unread (server.maxBufferedBytes)`);
    return socket.readyState === socket.OPEN;
  }

  #write(frame: string | Buffer): void {
    const { socket, stream } = this;
    // The frames of one tick share a system call.
    if (!stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    socket.send(frame, { binary: false });
  }
}

const tooLarge = ({ id }: RpcMessage, problem: string): RpcMessage =>
  refusal(id, new SDKError(problem, 'LIMIT_EXCEEDED', 413));

/** A result may be longer than any string can be, or hold what a plugin's method should not have returned. */
function encode(message: RpcMessage): string {
  try {
    return JSON.stringify(message);
  } catch {
    const error = new SDKError('The answer is too large, or is not JSON.', 'SERVER_FAILED');
    return JSON.stringify(refusal(message.id ?? null, error));
  }
}
