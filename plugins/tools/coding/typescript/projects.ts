import { dirname, join, sep } from 'node:path';
import ts from 'typescript';
import type { Rewrite } from '../facts.js';
import { diskOf } from './disk.js';
import { Project, type Settings, type Shared } from './project.js';

const MOST_WARM_PROJECTS = 12;

/** For files that no config covers. Lenient, since nobody has asked for strictness. */
const DEFAULTS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
  allowImportingTsExtensions: true,
  noEmit: true,
  strict: false,
  types: ['*'],
};

interface Config extends Settings {
  readonly path: string;
  readonly covers: ReadonlySet<string>;
}

/** The compiler's spelling of a path. */
const slashed = (path: string): string => path.replaceAll(sep, '/');

/** Finds the project of each file, as an editor does. */
export class Projects {
  readonly #shared: Shared = {
    registry: ts.createDocumentRegistry(ts.sys.useCaseSensitiveFileNames),
    drafts: new Map(),
    epoch: 0,
  };
  /** Least recently used first. */
  readonly #warm = new Map<string, Project>();
  readonly #configs = new Map<string, Config | undefined>();
  #within?: string;
  #disk = ts.sys;

  /** Starts a new question: anything on disk may have changed since the last. It sees only what is `within`, if that is given. */
  refreshed(within?: string): this {
    [this.#within, this.#disk] = [within, diskOf(within)];
    this.#shared.epoch++;
    this.#configs.clear();
    for (const [key, project] of [...this.#warm].slice(0, -MOST_WARM_PROJECTS)) {
      project.service.dispose();
      this.#warm.delete(key);
    }
    return this;
  }

  of(file: string): Project {
    return this.covering([file])[0] as Project;
  }

  /** Projects that between them hold `files`. Files that no config includes borrow the options of the nearest one. */
  covering(files: readonly string[]): Project[] {
    const wanted = new Map<string, Settings>();
    const strays = new Map<Config | undefined, string[]>();
    for (const file of new Set(files.map(slashed))) {
      const around = this.#configsAround(dirname(file));
      const config = around.find(({ covers }) => covers.has(file));
      if (config) wanted.set(config.path, config);
      else if (!strays.get(around[0])?.push(file)) strays.set(around[0], [file]);
    }
    for (const [near, own] of strays) {
      const ambient = near?.fileNames.filter((file) => file.endsWith('.d.ts')) ?? [];
      const options = { ...(near?.fileNames.length ? near.options : DEFAULTS), allowJs: true, composite: false };
      const folder = near?.folder ?? dirname(own[0] as string);
      wanted.set(`beside ${near?.path}`, { folder, options, fileNames: [...own, ...ambient] });
    }
    return [...wanted].map(([name, settings]) => {
      const key = `${this.#within} ${name}`;
      const project = this.#warm.get(key) ?? new Project(settings, this.#shared, this.#disk);
      project.update(settings);
      this.#warm.delete(key);
      this.#warm.set(key, project);
      return project;
    });
  }

  /** Runs `look` as if `rewrites` had been made. */
  supposing<Value>(rewrites: readonly Rewrite[], look: () => Value): Value {
    const version = `draft ${++this.#shared.epoch}`;
    for (const { file, after } of rewrites) this.#shared.drafts.set(file, { text: after, version });
    try {
      return look();
    } finally {
      this.#shared.drafts.clear();
      this.#shared.epoch++;
    }
  }

  /** The configs in `folder` and above it, nearest first, each followed by those that it references. */
  #configsAround(folder: string): Config[] {
    const found = new Set<Config>();
    const add = (path: string): void => {
      const config = this.#config(slashed(path));
      if (!config || found.has(config)) return;
      found.add(config);
      for (const reference of config.projectReferences ?? []) add(ts.resolveProjectReferencePath(reference));
    };
    for (let at = folder, below = ''; at !== below; [at, below] = [dirname(at), at]) {
      for (const name of ['tsconfig.json', 'jsconfig.json']) add(join(at, name));
    }
    return [...found];
  }

  #config(path: string): Config | undefined {
    if (!this.#configs.has(path))
      this.#configs.set(path, this.#disk.fileExists(path) ? readConfig(path, this.#disk) : undefined);
    return this.#configs.get(path);
  }
}

function readConfig(path: string, disk: ts.System): Config {
  const fail = ({ messageText }: ts.Diagnostic): never => {
    throw new Error(`${path} cannot be read: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`);
  };
  const { error } = ts.readConfigFile(path, disk.readFile);
  if (error) fail(error);
  const host = { ...disk, onUnRecoverableConfigFileDiagnostic: fail };
  const { options, fileNames, projectReferences } = ts.getParsedCommandLineOfConfigFile(
    path,
    {},
    host,
  ) as ts.ParsedCommandLine;
  return {
    path,
    folder: dirname(path),
    options: withDefaultsOfItsCompiler(path, options),
    fileNames,
    projectReferences,
    covers: new Set(fileNames),
  };
}

/** TypeScript 6 turned `strict` on and stopped loading every `@types` package, which older projects never asked for. */
function withDefaultsOfItsCompiler(path: string, options: ts.CompilerOptions): ts.CompilerOptions {
  const manifest = ts.findConfigFile(dirname(path), ts.sys.fileExists, 'node_modules/typescript/package.json');
  const isOlder = manifest !== undefined && /"version":\s*"[1-5]\./.test(ts.sys.readFile(manifest) ?? '');
  return isOlder ? { strict: false, types: ['*'], noUncheckedSideEffectImports: false, ...options } : options;
}
