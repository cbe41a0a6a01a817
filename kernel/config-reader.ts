import { readdir } from 'node:fs/promises';
import { dirname, extname, join, relative, resolve } from 'node:path';
import { fault, messageOf } from '../kit/errors.js';
import { isRecord } from '../kit/values.js';
import { SDKError } from '../schemas/errors.js';
import { withImports } from './config-imports.js';
import { parseJson, parseYaml } from './config-syntax.js';
import { CODE_EXTENSIONS } from './loading/bundle.js';
import { type HostedModules, LocalModule } from './loading/local-module.js';
import { readText } from './read-text.js';

const EXTENSIONS = ['.json', '.yaml', '.yml', ...CODE_EXTENSIONS, '.jsonc'];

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
  /** Runs before any config file is read, and refuses by throwing. */
  readonly beforeReading?: (file: string) => Promise<void>;
  /** Runs before a config file written as code does. It refuses by throwing. */
  readonly beforeEvaluating?: (file: string) => Promise<void>;
}

/** Finds and parses config files, and remembers which files that depended on. */
export class ConfigReader {
  readonly files = new Map<string, string | undefined>();

  constructor(private readonly options: ConfigReaderOptions) {}

  /** The first `NAME.config.*` in `dir`, in any letter case. */
  async search(dir: string): Promise<ConfigFile | undefined> {
    const present = await readdir(dir).catch((): string[] => []);
    const spelt = (name: string): string =>
      present.includes(name) ? name : (present.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name);
    const places = EXTENSIONS.map((extension) => join(dir, spelt(`${this.options.name}.config${extension}`)));
    // Looking first spares a program without a config file the import of the parser.
    const texts = await Promise.all(places.map(readText));
    for (const [index, place] of places.entries()) this.files.set(place, texts[index]);
    const file = places.find((place) => this.files.get(place) !== undefined);
    return file === undefined ? undefined : this.load(file);
  }

  async load(file: string): Promise<ConfigFile> {
    const inCwd = relative(this.options.cwd, file);
    const label = inCwd.startsWith('..') ? file : inCwd;
    try {
      await this.options.beforeReading?.(file);
      const config = (await withImports(resolve(file), (each) => this.#parse(each))) ?? {};
      if (!isRecord(config)) throw new Error('It must hold an object, or export one as its default.');
      return { file, dir: dirname(file), label, config };
    } catch (error) {
      if (error instanceof SDKError) throw error;
      throw fault('CONFIG_UNREADABLE', `${label} cannot be read. ${messageOf(error)}`, error);
    }
  }

  async #parse(file: string): Promise<unknown> {
    const text = await readText(file);
    this.files.set(file, text);
    if (text === undefined) throw new Error(`There is no file ${file}.`);
    if (text.trim() === '') return undefined;
    const extension = extname(file).toLowerCase();
    if (CODE_EXTENSIONS.includes(extension)) return this.#evaluate(file);
    if (!EXTENSIONS.includes(extension))
      throw new Error(`The name of ${file} must end in one of ${EXTENSIONS.join(', ')}.`);
    if (text.includes('\0')) throw new Error('It is not UTF-8 text. Save it as UTF-8.');
    return extension.startsWith('.json') ? parseJson(file, text) : parseYaml(file, text);
  }

  async #evaluate(file: string): Promise<unknown> {
    await this.options.beforeEvaluating?.(file);
    const local = new LocalModule(file);
    try {
      return (await local.load(this.options.hosted ?? {})).default ?? false;
    } catch (error) {
      const { cause } = error as Error;
      // Its message quotes the name, which may be a key that lacks its quotes.
      if (!/^ReferenceError: \S+ is not defined$/.test(String(cause))) throw error;
      throw new Error(`${local.placeOfError(cause) ?? file}: The name there is not defined. Import it, or quote it.`);
    } finally {
      for (const [source, text] of local.sources) this.files.set(source, text);
    }
  }
}
