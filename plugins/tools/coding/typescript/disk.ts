import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import ts from 'typescript';
import { contains } from '../../shared/places.js';

/** The disk as the compiler sees it. With `within`, it has only that folder and the compiler's own library. */
export function diskOf(within: string | undefined): ts.System {
  if (within === undefined) return ts.sys;
  const folders = [within, dirname(ts.getDefaultLibFilePath({}))].map((folder) => realpathSync(folder));
  const isVisible = (path: string): boolean => {
    try {
      return folders.some((folder) => contains(folder, realpathSync(path)));
    } catch {
      return false;
    }
  };
  return {
    ...ts.sys,
    fileExists: (path) => isVisible(path) && ts.sys.fileExists(path),
    directoryExists: (path) => isVisible(path) && ts.sys.directoryExists(path),
    readFile: (path) => (isVisible(path) ? ts.sys.readFile(path) : undefined),
    getDirectories: (path) => (isVisible(path) ? ts.sys.getDirectories(path) : []),
    readDirectory: (...query) => ts.sys.readDirectory(...query).filter(isVisible),
  };
}
