import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { ToolContext } from 'toolpack-runtime/plugin';

export interface SiteFile {
  /** On the site, with a leading slash. */
  readonly path: string;
  readonly real: string;
  readonly sha1: string;
}

const LARGEST_FILE = 100 * 2 ** 20;

/** Publishing .env or .git would give away secrets. */
const LEFT_OUT = /^(\.(?!well-known$)|node_modules$)/;

/** The files to publish. Links are followed, but only as far as the workspace reaches. */
export async function siteFiles(dir: string, { workspace, signal }: ToolContext): Promise<SiteFile[]> {
  const files: SiteFile[] = [];
  const walk = async (folder: string, prefix: string, above: readonly string[]): Promise<void> => {
    if (above.includes(folder)) throw new Error(`${dir}${prefix} links to a folder that holds it.`);
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      signal.throwIfAborted();
      if (LEFT_OUT.test(entry.name)) continue;
      const path = `${prefix}/${entry.name}`;
      if (/[#?]/.test(entry.name)) throw new Error(`Netlify takes no # or ? in a file's name. Rename ${dir}${path}.`);
      const real = await workspace.resolve(join(folder, entry.name));
      const facts = await stat(real);
      if (facts.size > LARGEST_FILE) throw new Error(`${dir}${path} is larger than 100 MiB.`);
      if (facts.isDirectory()) await walk(real, path, [...above, folder]);
      else if (facts.isFile()) files.push({ path, real, sha1: await digest(real) });
    }
  };

  const root = await workspace.resolve(dir);
  if (!(await stat(root).catch(() => undefined))?.isDirectory()) throw new Error(`There is no folder ${dir}.`);
  await walk(root, '', []);
  if (files.length === 0) throw new Error(`${dir} has no files to publish, and deploying it would empty the site.`);
  return files;
}

async function digest(path: string): Promise<string> {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}
