import { randomUUID } from 'node:crypto';
import type Module from 'node:module';
import { dirname } from 'node:path';
import { messageOf } from '../../kit/errors.js';
import { type Bundle, type BundleOptions, bundle } from './bundle.js';
import { type Exports, evaluate, importFrom } from './evaluate.js';

/** Modules that local files can import without installing them, by specifier. */
export type HostedModules = Readonly<Record<string, () => Promise<object>>>;

/** Plain data, so that another process can run it. */
export type Built = Bundle & Pick<BundleOptions, 'outfile'>;

/** A TypeScript, ESM or CommonJS file and the local files that it imports, read afresh. */
export class LocalModule {
  /** The text of each file, as far as the last `load` got. */
  readonly sources = new Map<string, string | undefined>();
  // Node drops the source map once this is collected.
  #module?: Module;

  constructor(readonly file: string) {
    this.sources.set(file, undefined);
  }

  async load(hosted: HostedModules): Promise<Exports> {
    return this.run(await this.build(hosted), hosted);
  }

  /** Runs none of the code. */
  async build(hosted: HostedModules, checkFile?: BundleOptions['checkFile']): Promise<Built> {
    // Node keeps one source map for each file name, and two versions of a plugin can be alive at once.
    const outfile = `${this.file}.${randomUUID()}.cjs`;
    const isHosted = (specifier: string): boolean => Object.hasOwn(hosted, specifier);
    return { ...(await bundle(this.file, { outfile, isHosted, checkFile, sources: this.sources })), outfile };
  }

  async run({ code, imports, outfile }: Built, hosted: HostedModules): Promise<Exports> {
    const preloaded = new Map<string, unknown>();
    for (const { id, specifier, importer } of imports) {
      const exports = await (hosted[specifier]?.() ?? importFrom(dirname(importer), specifier));
      // Node cannot always see the names that a CommonJS package exports. They are on its default export.
      preloaded.set(id, { __esModule: true, ...Object((exports as Exports).default), ...exports });
    }

    process.setSourceMapsEnabled(true);
    try {
      this.#module = evaluate(code, outfile, preloaded);
    } catch (error) {
      throw new Error(`${this.placeOfError(error) ?? this.file}: ${messageOf(error)}`, { cause: error });
    }
    const { exports } = this.#module;
    return exports?.__esModule ? exports : { ...exports, default: exports };
  }

  /** `file:line:column` of the innermost stack frame that lies in these files. */
  placeOfError(error: unknown): string | undefined {
    const frames = String((error as Error | undefined)?.stack).matchAll(
      /^ +at (?:async )?(?:.*? \()?(.+?)(:\d+:\d+)\)?$/gm,
    );
    const frame = [...frames].find(([, file = '']) => this.sources.has(file));
    return frame && `${frame[1]}${frame[2]}`;
  }

  /** `file:line` of the first line that contains one of `texts`. */
  placeOfText(...texts: string[]): string {
    for (const [file, source = ''] of this.sources) {
      const line = source.split('\n').findIndex((content) => texts.some((text) => content.includes(text)));
      if (line >= 0) return `${file}:${line + 1}`;
    }
    return `${this.file}:1`;
  }
}
