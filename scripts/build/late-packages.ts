// Lets a program bundle the built package. Every import of another package goes through own-packages.js, and
// `import.meta.url` also works in CommonJS.
import { isBuiltin } from 'node:module';
import type { Plugin, RenderedChunk } from 'rolldown';
import { type ESTree, parseSync, Visitor } from 'rolldown/utils';

const LOADER = '"./own-packages.js"';
const HERE = `var __here; try { __here = import.meta.url; } catch {}
__here ??= process.getBuiltinModule("node:url").pathToFileURL(__filename).href;\n`;
const IGNORED = '/* webpackIgnore: true */ /* turbopackIgnore: true */ /* @vite-ignore */';

type Chunks = Readonly<Record<string, RenderedChunk>>;

const isPackage = (specifier: string, chunks: Chunks): boolean =>
  !specifier.startsWith('.') && !(specifier in chunks) && !isBuiltin(specifier);

/** These chunks, and those that they import statically. */
function withImports(names: readonly string[], chunks: Chunks): Set<string> {
  const found = new Set(names);
  for (const name of found) for (const imported of chunks[name]?.imports ?? []) found.add(imported);
  return found;
}

export const latePackages: Plugin = {
  name: 'late-packages',
  renderChunk(code, { fileName }, _options, { chunks }) {
    // Nothing can wait for a package before an entry loads. Their few imports stay as they are, and can be bundled.
    const entries = Object.keys(chunks).filter((name) => chunks[name]?.isEntry);
    const eager = withImports(entries, chunks);
    const latePackagesOf = (name: string): string[] =>
      [...withImports([name], chunks)]
        .flatMap((one) => (eager.has(one) ? [] : (chunks[one]?.imports ?? [])))
        .filter((specifier) => isPackage(specifier, chunks));

    const edits: [node: ESTree.Span, text: string][] = [];
    const textOf = ({ start, end }: ESTree.Span): string => code.slice(start, end);
    const loading = (specifiers: string): string => `import(${LOADER}).then((own) => own.load(${specifiers}))`;
    const head = new Set<string>();
    new Visitor({
      MetaProperty(node) {
        if (!code.startsWith('import.meta.url', node.start)) return;
        head.add(HERE);
        edits.push([{ start: node.start, end: node.end + '.url'.length }, '__here']);
      },
      ImportDeclaration(node) {
        if (eager.has(fileName) || !isPackage(node.source.value, chunks)) return;
        head.add(`import { loaded as __loaded } from ${LOADER};\n`);
        const exports = `__loaded[${textOf(node.source)}]`;
        edits.push([
          node,
          node.specifiers.map((one) => `const ${one.local.name} = ${exports}${fieldOf(one)};`).join(' '),
        ]);
      },
      ImportExpression(node) {
        const specifier = node.source.type === 'Literal' ? String(node.source.value) : undefined;
        const needed = specifier?.startsWith('./') ? [...new Set(latePackagesOf(specifier.slice(2)))] : [];
        if (`"./${fileName}"` === LOADER) edits.push([node, `import(${IGNORED} ${textOf(node.source)})`]);
        else if (specifier === undefined || isPackage(specifier, chunks))
          edits.push([node, loading(textOf(node.source))]);
        else if (needed.length > 0)
          edits.push([node, `${loading(JSON.stringify(needed).slice(1, -1))}.then(() => ${textOf(node)})`]);
      },
    }).visit(parseSync(fileName, code).program);

    const edited = edits
      .sort(([a], [b]) => b.start - a.start)
      .reduce((all, [{ start, end }, text]) => all.slice(0, start) + text + all.slice(end), code);
    return edited.replace(/^(#!.*\n)?/, (shebang) => shebang + [...head].join(''));
  },
};

function fieldOf(specifier: ESTree.ImportDeclarationSpecifier): string {
  if (specifier.type === 'ImportSpecifier') return `.${(specifier.imported as ESTree.IdentifierName).name}`;
  return specifier.type === 'ImportDefaultSpecifier' ? '.default' : '';
}
