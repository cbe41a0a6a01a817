import { readFile } from 'node:fs/promises';

/** The text of a UTF-8 file without its BOM, or `undefined` if there is no such file. Any other failure is thrown. */
export async function readText(file: string): Promise<string | undefined> {
  try {
    return new TextDecoder().decode(await readFile(file));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}
