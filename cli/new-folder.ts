import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fault } from 'toolpack-runtime/plugin';

/** Writes files, by their paths, into a folder that is not there yet. `advice` is for when it is. */
export async function writeNewFolder(folder: string, files: Record<string, string>, advice: string): Promise<void> {
  await mkdir(folder).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST' ? fault('USAGE', `${folder} exists already. ${advice}`) : error;
  });
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}
