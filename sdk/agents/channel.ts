import { ConnectionError, SDKError } from 'toolpack-runtime/plugin';
import { fromErrorData } from '../../plugins/agents/shared/errors.js';
import { CLOSE, type RpcMessage } from '../../plugins/agents/shared/wire.js';

/** What the browser's WebSocket and the `ws` package have in common. */
export interface Socket {
  onopen: (() => void) | null;
  onmessage: ((event: { readonly data: unknown }) => void) | null;
  onerror: ((event: { readonly message?: string }) => void) | null;
  onclose: ((event: { readonly code: number; readonly reason: string }) => void) | null;
  send(text: string): void;
  close(): void;
  terminate?(): void;
}

export type OpenSocket = (url: string) => Socket;

/** The socket closed before the answer came. The server may or may not have acted. */
export class Dropped extends ConnectionError {}

/** JSON-RPC over one socket, for as long as that lasts. */
export class Channel {
  readonly opened: Promise<void>;
  /** Resolves to why it closed. */
  readonly closed: Promise<SDKError>;
  readonly #pending = new Map<RpcMessage['id'], (message: RpcMessage | SDKError) => void>();
  #nextId = 1;
  #end?: SDKError;
  #onEnd: (reason: SDKError) => void = () => {};

  constructor(
    private readonly socket: Socket,
    url: string,
    onNotification: (method: string, params: unknown) => void,
  ) {
    this.closed = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    this.opened = new Promise((resolve, reject) => {
      socket.onopen = resolve;
      void this.closed.then(reject);
    });
    let cause = '';
    socket.onerror = ({ message = '' }) => {
      cause = message;
    };
    socket.onclose = ({ code, reason }) => this.close(reasonOf(code, reason || cause, url));
    socket.onmessage = ({ data }) => {
      const message = parse(String(data));
      if (this.#end) return;
      if (!message) this.close(new Dropped(`${url} does not speak JSON-RPC.`));
      else if (message.method) onNotification(message.method, message.params);
      else this.#pending.get(message.id)?.(message);
    };
  }

  request(method: string, params: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#end) throw this.#end;
      const id = this.#nextId++;
      this.#pending.set(id, (answer) => {
        this.#pending.delete(id);
        if (answer instanceof Error) reject(answer);
        else if (!answer.error) resolve(answer.result);
        else
          reject(
            fromErrorData({ name: '', code: 'SERVER_FAILED', ...answer.error.data, message: answer.error.message }),
          );
      });
      this.socket.send(`{"jsonrpc":"2.0","id":${id},"method":${JSON.stringify(method)},"params":${params}}`);
    });
  }

  /** Does not wait for the other side, which may be gone. */
  close(reason: SDKError): void {
    if (this.#end) return;
    this.#end = reason;
    this.socket.close();
    this.socket.terminate?.();
    this.#onEnd(reason);
    for (const settle of this.#pending.values()) settle(reason);
  }
}

function parse(frame: string): RpcMessage | undefined {
  try {
    return JSON.parse(frame);
  } catch {
    return undefined;
  }
}

function reasonOf(code: number, reason: string, url: string): SDKError {
  if (code === CLOSE.unauthorised) return new SDKError(`${url} refused the credentials.`, 'UNAUTHORISED', 401);
  if (code === CLOSE.tooBig) return new SDKError(`${url} refused a request as too large.`, 'LIMIT_EXCEEDED', 413);
  return new Dropped(`The connection to ${url} closed: ${reason || `code ${code}`}.`);
}
