import type { IncomingMessage } from 'node:http';
import { fault, isDeeperThan, isRecord, type Kernel, type Logger, messageOf, SDKError } from 'toolpack-runtime/plugin';
import type { WebSocket } from 'ws';
import type { AgentConnection } from '../shared/rpc.js';
import { CLOSE, MAX_BATCH, MAX_NESTING, type RpcMessage, type Welcome } from '../shared/wire.js';
import { isListed } from './access.js';
import { parseFrame } from './frames.js';
import { Outbox, refusal } from './outbox.js';
import { RateLimit } from './rate-limit.js';
import type { Config } from './settings.js';

export interface PeerHost {
  readonly kernel: Kernel;
  readonly config: Config;
  readonly log: Logger;
  newestConfig(): Config;
  isDraining(): boolean;
}

const MOST_FROM_STRANGER = 2 ** 20;
/** Time for a refused client to read why. */
const LINGER_MS = 250;

/** One socket: reads JSON-RPC within the limits, authenticates, and hands the requests to an agent connection. */
export class Peer {
  readonly #outbox: Outbox;
  readonly #rate: RateLimit;
  readonly #headers: Record<string, string>;
  #connection?: AgentConnection;
  /** Requests wait for the latest attempt to authenticate. */
  #admitted?: Promise<AgentConnection>;
  /** The parameters of the latest `auth`. */
  #offered: unknown;
  #isListed = false;
  #isAlive = true;

  constructor(
    private readonly socket: WebSocket,
    request: IncomingMessage,
    private readonly host: PeerHost,
  ) {
    const { maxBufferedBytes, maxRequestsPerSecond, heartbeatMs } = host.config;
    this.#outbox = new Outbox(socket, request.socket, maxBufferedBytes);
    this.#rate = new RateLimit(maxRequestsPerSecond);
    this.#headers = headersOf(request.headers);
    const heartbeat = setInterval(() => this.#checkPulse(), heartbeatMs).unref();

    let bytes = 0;
    request.socket.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MOST_FROM_STRANGER && !this.#connection) this.#holdStranger();
    });
    socket.on('message', (frame) => void this.#receive(frame as Buffer));
    socket.on('pong', () => {
      this.#isAlive = true;
    });
    socket.on('error', (error) => host.log.debug(`A client's socket failed: ${error.message}`));
    socket.on('close', () => {
      clearInterval(heartbeat);
      this.#connection?.close();
    });
  }

  #checkPulse(): void {
    if (this.#isAlive) this.socket.ping();
    else this.socket.terminate();
    this.#isAlive = false;
    // A socket that has said nothing stays only if its HTTP headers let it in.
    this.#admitted ??= this.#admit({});
  }

  /** Authenticates again, if the client came in by a token or anonymously. `authenticate` is asked only with `isDue`. */
  recheck(isDue: boolean): void {
    if (this.#connection && (isDue || this.#isListed)) this.#admitted = this.#admit(this.#offered);
  }

  /** Stops in the middle of a frame, which merely to take in costs time and memory. Admission goes on with it. */
  #holdStranger(): void {
    this.socket.pause();
    this.#admitted ??= this.#admit({});
    this.#admitted.catch(() => setTimeout(() => this.socket.terminate(), LINGER_MS).unref());
  }

  async #receive(frame: Buffer): Promise<void> {
    this.#isAlive = true;
    let parsed: unknown;
    try {
      parsed = parseFrame(frame);
    } catch (error) {
      return this.#outbox.send(refusal(null, error as SDKError));
    }
    if (!Array.isArray(parsed)) return this.#outbox.send(await this.#answer(parsed));
    if (parsed.length === 0 || parsed.length > MAX_BATCH)
      return this.#outbox.send(refusal(null, fault('FRAME_INVALID', `A batch holds 1 to ${MAX_BATCH} requests.`)));
    await this.#outbox.sendBatch(parsed, (message) => this.#answer(message));
  }

  /** Resolves to the response, or to nothing for a notification. */
  async #answer(message: unknown): Promise<RpcMessage | undefined> {
    const { id: given, method, params } = isRecord(message) ? message : ({} as RpcMessage);
    const id = typeof given === 'string' || typeof given === 'number' ? given : null;
    if (typeof method !== 'string') return refusal(id, fault('FRAME_INVALID', 'A request needs a "method".'));
    try {
      this.#rate.spend();
      if (isDeeperThan(MAX_NESTING, params))
        throw fault('FRAME_INVALID', `The parameters nest more than ${MAX_NESTING} deep.`);
      const result = await this.#call(method, params);
      return given === undefined ? undefined : { jsonrpc: '2.0', id, result };
    } catch (error) {
      const told = this.#forClient(method, error);
      return given === undefined ? undefined : refusal(id, told);
    }
  }

  /** A fault of the server itself may name its hosts and files, so only the log has its message. */
  #forClient(method: string, error: unknown): SDKError {
    const isCoded = error instanceof SDKError;
    if (isCoded && !/^(STORE|CLUSTER)_/.test(error.code)) return error;
    this.host.log.error(`${method} failed: ${messageOf(error)}`);
    return fault(isCoded ? error.code : 'SERVER_FAILED', 'The server failed. Its log has the cause.');
  }

  async #call(method: string, params: unknown): Promise<unknown> {
    if (method === 'auth') {
      this.#admitted = this.#admit(params);
      const { maxFrameBytes, heartbeatMs } = this.host.config;
      const { admin = false, containers } = (await this.#admitted).grant;
      return { maxFrameBytes, heartbeatMs, admin, containers } satisfies Welcome;
    }
    this.#admitted ??= this.#admit({});
    const connection = await this.#admitted;
    if (method === 'control.ack') return {};
    // Left unanswered, so that the client sends it again to the server that comes next.
    if (method === 'message.send' && this.host.isDraining()) return new Promise(() => {});
    return connection.call(method, params);
  }

  #admit(params: unknown): Promise<AgentConnection> {
    const { headers, context } = isRecord(params) ? params : ({} as Record<string, unknown>);
    const credentials = {
      headers: { ...this.#headers, ...headersOf(headers) },
      context: isRecord(context) ? context : {},
    };
    const { socket, host } = this;
    this.#offered = params;
    // Nothing more is read from a client until it is known.
    socket.pause();
    const admitted = Promise.resolve(this.#admitted).then(async () => {
      const grant = await host.kernel.use('gateway').authenticate(credentials);
      if (!grant) throw new SDKError('The server refused the credentials. Check "headers".', 'UNAUTHORISED', 401);
      this.#isListed = isListed(host.newestConfig(), credentials);
      this.#connection ??= host.kernel
        .use('agents')
        .connect(grant, (method, params) => this.#outbox.send({ jsonrpc: '2.0', method, params }));
      this.#connection.regrant(grant);
      if (socket.readyState === socket.CLOSED) this.#connection.close();
      return this.#connection;
    });
    admitted.finally(() => socket.resume()).catch((error: unknown) => this.#dismiss(error));
    return admitted;
  }

  #dismiss(error: unknown): void {
    this.#connection?.close();
    const isRefused = error instanceof SDKError && error.code === 'UNAUTHORISED';
    // After the answers that say why.
    setImmediate(() => this.socket.close(isRefused ? CLOSE.unauthorised : CLOSE.failed, 'Not authenticated'));
  }
}

function headersOf(given: unknown): Record<string, string> {
  const fields = Object.entries(isRecord(given) ? given : {});
  return Object.fromEntries(
    fields.flatMap(([name, value]) => (typeof value === 'string' ? [[name.toLowerCase(), value]] : [])),
  );
}
