import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

const MOST_PATHS = 40;
const MOST_CHARS = 800;
/** Named, but never opened. */
const BULKY = /^(\..*|node_modules|dist|build|target|vendor|venv|__pycache__)$/;

/** The paths nearest the top of a project, in one line. It spares a model the round of looking around. */
export async function overviewOf(root: string): Promise<string> {
  const paths = new Set<string>();
  const folders = [''];
  for (const folder of folders) {
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
    const inside = entries
      .filter(({ name }) => name !== '.git' && !/\p{C}/u.test(name))
      .map((entry) => ({ name: entry.name, path: folder + entry.name + (entry.isDirectory() ? '/' : '') }));
    const together = [...paths, ...inside.map(({ path }) => path)];
    if (together.length > MOST_PATHS || together.join(', ').length > MOST_CHARS) {
      if (folder === '') return '';
      continue;
    }
    if (inside.length > 0) paths.delete(folder);
    for (const { name, path } of inside) {
      paths.add(path);
      if (path.endsWith('/') && !BULKY.test(name)) folders.push(path);
    }
  }
  return [...paths].sort().join(', ');
}
