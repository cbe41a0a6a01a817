import { fault } from 'toolpack-runtime/plugin';
import type { ToolpackInitConfig } from '../engine/config.js';
import { Engine } from '../engine/engine.js';
import { Registrations } from '../engine/registrations.js';
import { StrayFields } from './stray-fields.js';

/** The engine that a `Toolpack` and its `AIClient` share. It starts on first use, since a constructor cannot wait. */
export class Connection {
  readonly registrations = new Registrations();
  readonly strayFields = new StrayFields();
  #starting?: Promise<Engine>;
  started?: Engine;

  constructor(
    private readonly config: ToolpackInitConfig,
    private readonly plugins: readonly object[] = [],
  ) {}

  get engine(): Engine {
    if (this.started) return this.started;
    throw fault('RUNTIME_NOT_STARTED', 'The client has not started yet. Await a request first, or use Toolpack.init.');
  }

  open(): Promise<Engine> {
    this.#starting ??= Engine.start(this.config, {
      plugins: [this.registrations, ...this.plugins],
      finish: (engine) => {
        engine.assertUsable();
        this.started = engine;
      },
    });
    return this.#starting;
  }

  async close(): Promise<void> {
    await (await this.#starting?.catch(() => undefined))?.close();
  }
}
