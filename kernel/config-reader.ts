import { dirname, join, relative } from 'node:path';
import type { Loader, PublicExplorer } from 'cosmiconfig';
import { fault, messageOf } from '../kit/errors.js';
import { isRecord } from '../kit/values.js';
import { SDKError } from '../schemas/errors.js';
import { CODE_EXTENSIONS } from './loading/bundle.js';
import { type HostedModules, LocalModule } from './loading/local-module.js';
import { readText } from './read-text.js';

export interface ConfigFile {
  readonly file: string;
  readonly dir: string;
  /** The file as errors name it. */
  readonly label: string;
  readonly config: Record<string, unknown>;
}

export interface ConfigReaderOptions {
  /** Config files are called `NAME.config.*`. */
  readonly name: string;
  readonly cwd: string;
  readonly hosted?: HostedModules;
  /** Runs before a config file written as code does. It refuses by throwing. */
  readonly beforeEvaluating?: (file: string) => Promise<void>;
}

/** Finds and parses config files, and remembers which files that depended on. */
export class ConfigReader {
  readonly files = new Map<string, string | undefined>();

  constructor(private readonly options: ConfigReaderOptions) {}

  /** The first `NAME.config.*` in `dir`. */
  async search(dir: string): Promise<ConfigFile | undefined> {
    const places = ['.json', '.yaml', '.yml', ...CODE_EXTENSIONS].map((extension) =>
      join(dir, `${this.options.name}.config${extension}`),
    );
    // Looking first spares a program without a config file the import of the parser.
    const texts = await Promise.all(places.map(readText));
    for (const [index, place] of places.entries()) this.files.set(place, texts[index]);
    const file = places.find((place) => this.files.get(place) !== undefined);
    return file === undefined ? undefined : this.load(file);
  }

  async load(file: string): Promise<ConfigFile> {
    const inCwd = relative(this.options.cwd, file);
    const label = inCwd.startsWith('..') ? file : inCwd;
    this.files.set(file, await readText(file));
    try {
      const config: unknown = (await (await this.#explorer()).load(file))?.config ?? {};
      if (!isRecord(config)) throw new Error('It must hold an object, or export one as its default.');
      return { file, dir: dirname(file), label, config };
    } catch (error) {
      if (error instanceof SDKError) throw error;
      throw fault('CONFIG_UNREADABLE', `${label} cannot be read. ${messageOf(error)}`, error);
    }
  }

  async #explorer(): Promise<Pick<PublicExplorer, 'load'>> {
    // `cosmiconfig()` would first run any .config/config.js of the process's folder, before anyone could refuse it.
    const { Explorer } = (await import('cosmiconfig/dist/Explorer.js')) as unknown as {
      Explorer: new (options: object) => Pick<PublicExplorer, 'load'>;
    };
    const { loadJson, loadYaml } = await import('cosmiconfig/dist/loaders.js');
    const loaders = {
      '.json': this.#dataLoader(loadJson),
      '.yaml': this.#dataLoader(loadYaml),
      '.yml': this.#dataLoader(loadYaml),
      ...Object.fromEntries(CODE_EXTENSIONS.map((extension) => [extension, (file: string) => this.#evaluate(file)])),
    };
    return new Explorer({ loaders, searchPlaces: [], mergeImportArrays: true, transform: (result: unknown) => result });
  }

  #dataLoader(parse: Loader): Loader {
    return (file, content) => {
      const text = content.replace(/^\uFEFF/, '');
      this.files.set(file, text);
      if (content.includes('\0')) throw new Error('It is not UTF-8 text. Save it as UTF-8.');
      return parse(file, text);
    };
  }

  async #evaluate(file: string): Promise<unknown> {
    await this.options.beforeEvaluating?.(file);
    const local = new LocalModule(file);
    try {
      return (await local.load(this.options.hosted ?? {})).default ?? false;
    } finally {
      for (const [source, text] of local.sources) this.files.set(source, text);
    }
  }
}
