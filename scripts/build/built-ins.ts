import type { Plugin } from 'rolldown';

/** An import of a built-in module reads all its lazy exports, which loads workers, fetch, Web Crypto and more. */
export const lazyBuiltIns: Plugin = {
  name: 'lazy-built-ins',
  renderChunk: (code) =>
    code.replace(
      /^import (\{.*\}) from ("node:[\w/]+");$/gm,
      (_import, names: string, id: string) =>
        `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${id});`,
    ),
};
