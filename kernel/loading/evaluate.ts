import Module from 'node:module';
import { join } from 'node:path';

export type Exports = Readonly<Record<string, unknown>>;

interface CompilableModule extends Module {
  _compile(code: string, filename: string): void;
}

/**
 * Runs CommonJS code as if it were the file `filename`, outside Node's module cache.
 * `_compile` is undocumented, but unlike `node:vm` it gives the code a working `import()` and source-mapped stacks.
 */
export function evaluate(code: string, filename: string, preloaded?: ReadonlyMap<string, unknown>): Module {
  const module = new Module(filename) as CompilableModule;
  const requireAsUsual = Module.createRequire(filename);
  module.filename = filename;
  module.paths = requireAsUsual.resolve.paths('package') ?? [];
  module.require = ((id: string): unknown => preloaded?.get(id) ?? requireAsUsual(id)) as Module['require'];
  module._compile(code, filename);
  return module;
}

/** A real `import()`, resolved as it would be for a file in `dir`. */
export function importFrom(dir: string, specifier: string): Promise<Exports> {
  return evaluate('module.exports = (specifier) => import(specifier);', join(dir, 'importer.cjs')).exports(specifier);
}
