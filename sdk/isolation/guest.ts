import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type {
  ImagePart,
  Logger,
  LogLevel,
  Plugin,
  PluginContext,
  ToolContext,
  ToolDefinition,
} from 'toolpack-runtime/plugin';
import { problemsWith, readTool } from 'toolpack-runtime/plugin';
import { importFrom } from '../../kernel/loading/evaluate.js';
import { LocalModule } from '../../kernel/loading/local-module.js';
import { PluginLoader } from '../../kernel/loading/plugin-loader.js';
import { createLogger } from '../../kernel/logger.js';
import { checkArguments } from '../../plugins/core/executor/arguments.js';
import { outputOf } from '../../plugins/core/executor/output.js';
import { hosted } from '../engine/hosted.js';
import { toPlugin } from '../engine/shorthands.js';
import type { Questions } from './protocol.js';

function refuse(what: string): never {
  throw new Error(`It ${what}, and an isolated pack can only offer tools. If you trust it, load it without "isolate".`);
}

/** A pack as its own process holds it. The public methods are the host's questions. */
export class Guest {
  readonly log: Logger;
  #plugin?: Plugin<object>;
  /** Kept for its source map. */
  #local?: LocalModule;
  #isSetUp = false;
  readonly #tools = new Map<string, ToolDefinition>();
  readonly #calls = new Map<number, AbortController>();
  readonly #cleanups: (() => unknown)[] = [];
  readonly #lifetime = new AbortController();

  constructor(write: (level: LogLevel, message: string) => void) {
    this.log = createLogger(write);
  }

  async load(code: Questions['load']): Promise<object> {
    if ('file' in code) this.#local = new LocalModule(code.file);
    const exports = await ('file' in code
      ? this.#local?.run(code.built, hosted ?? {})
      : importFrom(code.dir, code.use));
    this.#plugin = (await new PluginLoader({ adapt: toPlugin }).pick(exports ?? {})) as Plugin<object>;
    const { name, version, description, packages } = this.#plugin.manifest;
    return { name, version, description, packages };
  }

  async setUp({ name, config }: Questions['setUp']): Promise<object[]> {
    const plugin = this.#plugin as Plugin<object>;
    const problems = await problemsWith(plugin.manifest.configSchema ?? {}, config, { fillDefaults: true });
    if (problems) throw new Error(`It has a bad config. ${problems}`);
    await plugin.setup(this.#pluginContext(name), config);
    this.#isSetUp = true;
    return [...this.#tools.values()].map(
      ({ name, description, parameters, displayName, category, effects, timeoutMs, needsApproval }) => ({
        ...{ name, description, parameters, displayName, category, effects, timeoutMs },
        needsApproval: Boolean(needsApproval),
      }),
    );
  }

  /** Arguments are checked here, since a schema's pattern can take as long as any other code. */
  async execute({ name, args, ...facts }: Questions['execute'], id: number): Promise<object> {
    const tool = this.#tools.get(name);
    if (!tool) throw new Error(`The pack no longer has "${name}".`);
    const stop = new AbortController();
    this.#calls.set(id, stop);
    const context: ToolContext = {
      ...facts,
      context: {},
      config: {},
      signal: stop.signal,
      log: (message) => this.log(`${name}: ${message}`),
      workspace: { root: facts.workspaceRoot, resolve: async (path) => resolve(facts.workspaceRoot, path) },
      get run() {
        return refuse('uses the run');
      },
      get session() {
        return refuse('uses the session');
      },
    };
    try {
      const { arguments: checked } = await checkArguments(tool, args);
      stop.signal.throwIfAborted();
      // Hidden from a spread, which would otherwise set them off.
      Object.defineProperties(context, { run: { enumerable: false }, session: { enumerable: false } });
      const { images, ...answer } = outputOf(await tool.execute(checked, context));
      return { ...answer, images: images && (await Promise.all(images.map(asData))) };
    } finally {
      this.#calls.delete(id);
    }
  }

  async abort({ id }: Questions['abort']): Promise<boolean> {
    this.#calls.get(id)?.abort();
    // A loop may begin only once the abort has been heard.
    await new Promise(setImmediate);
    return true;
  }

  async dispose(): Promise<boolean> {
    this.#lifetime.abort();
    for (const cleanup of this.#cleanups.reverse()) await cleanup();
    return true;
  }

  #pluginContext(name: string): PluginContext {
    const provide = (service: string): never => refuse(`provides the service "${service}"`);
    return {
      name,
      signal: this.#lifetime.signal,
      log: this.log,
      defer: (cleanup) => void this.#cleanups.push(cleanup),
      add: (collection, item) => {
        if (collection !== 'tools') refuse(`adds to ${collection}`);
        if (this.#isSetUp) throw new Error('An isolated pack must add its tools during its set-up.');
        this.#tools.set(item.name, readTool(item as ToolDefinition));
        return () => void this.#tools.delete(item.name);
      },
      use: (service) =>
        service === 'host'
          ? ({ cwd: process.cwd(), env: process.env } as never)
          : refuse(`uses the service "${service}"`),
      tap: (hook) => refuse(`taps the hook "${hook}", which would let it see and change every run`),
      call: (hook) => refuse(`calls the hook "${hook}"`),
      provide,
      provideScoped: provide,
    };
  }
}

async function asData(image: ImagePart): Promise<ImagePart> {
  const { source } = image;
  if (source.type === 'data') return image;
  if (source.type === 'url')
    throw new Error('An isolated pack must give an image as data or as a file, and not as a URL.');
  const [bytes, { imageMeta }] = await Promise.all([readFile(source.path), import('image-meta')]);
  const mimeType = `image/${imageMeta(bytes).type?.replace('jpg', 'jpeg')}`;
  return { ...image, source: { type: 'data', data: bytes.toString('base64'), mimeType } };
}
