import { EventEmitter } from 'node:events';
import type {
  CompletionChunk,
  EmbeddingRequest,
  EmbeddingResponse,
  RunRequest,
  RunResponse,
} from '../../schemas/completion.js';
import type { AnySchema, Parsed } from '../../schemas/json-schema.js';
import type { ToolpackInitConfig } from '../engine/config.js';
import { Connection } from './connection.js';
import { ToolRegistry } from './registry.js';
import { Requests } from './requests.js';
import { emitToolEvents, type ToolEvents } from './tool-events.js';

/**
 * Sends requests straight to the tool loop, without planning, and emits the `tool:*` events.
 * `sdk.getClient()` gives the one that shares its plugins. One made with `new` starts on its first request.
 * @example
 * sdk.getClient().on('tool:log', ({ name, duration }) => console.log(name, duration));
 */
export class AIClient extends EventEmitter<ToolEvents> {
  readonly #connection: Connection;
  readonly #requests: Requests;

  constructor(config?: ToolpackInitConfig);
  /** @internal */
  constructor(connection: Connection);
  constructor(source: ToolpackInitConfig | Connection = {}) {
    super();
    this.#connection = source instanceof Connection ? source : new Connection(source);
    this.#requests = new Requests(this.#connection, { direct: true }, (event) => emitToolEvents(this, event));
  }

  generate<const Output extends AnySchema>(
    request: RunRequest<Output> | string,
    provider?: string,
  ): Promise<RunResponse<Parsed<Output>>> {
    return this.#requests.generate(request, provider);
  }

  stream<const Output extends AnySchema>(
    request: RunRequest<Output> | string,
    provider?: string,
  ): AsyncGenerator<CompletionChunk<Parsed<Output>>> {
    return this.#requests.stream(request, provider);
  }

  embed(request: EmbeddingRequest, provider?: string): Promise<EmbeddingResponse> {
    return this.#requests.embed(request, provider);
  }

  getToolRegistry(): ToolRegistry {
    return new ToolRegistry(this.#connection);
  }

  disconnect(): Promise<void> {
    return this.#connection.close();
  }
}
