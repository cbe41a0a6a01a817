import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { glob } from 'tinyglobby';

export interface BuiltInSource {
  /** The text of each file, by its path in a folder of its own. */
  readonly files: Record<string, string>;
  /** What they import that is not among them. */
  readonly imports: ReadonlySet<string>;
}

/** Enough for the package's own source, which one formatter has written. */
const IMPORT = /(?<=(?:from |import\()')[^']+(?=')/g;

/** A built-in's folder, with the files that it needs of its family's `shared/` moved inside it. */
export async function readBuiltIn(root: string, name: string): Promise<BuiltInSource> {
  const places = [`{plugins,plugins/*,providers}/${name}`, `plugins/tools/${name.replace(/-tools$/, '')}`];
  const [index = ''] = await glob(
    places.map((place) => `${place}/index.ts`),
    { cwd: root },
  );
  const folder = posix.dirname(index);
  const placeOf = (file: string): string =>
    posix.relative(file.startsWith(`${folder}/`) ? folder : posix.dirname(folder), file);

  const files: Record<string, string> = {};
  const imports = new Set<string>();
  const needed = new Set(await glob(`${folder}/**`, { cwd: root }));
  for (const file of needed) {
    files[placeOf(file)] = (await readFile(`${root}/${file}`, 'utf8')).replace(IMPORT, (specifier) => {
      if (!specifier.startsWith('.')) {
        imports.add(specifier);
        return specifier;
      }
      const target = posix.join(file, '..', specifier);
      needed.add(target.replace(/\.js$/, '.ts'));
      return posix.relative(posix.dirname(placeOf(file)), placeOf(target)).replace(/^(?!\.)/, './');
    });
  }
  return { files, imports };
}
