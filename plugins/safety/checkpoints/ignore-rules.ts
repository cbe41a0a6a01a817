import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { attempt, contentOf } from './files.js';
import { digest } from './store.js';

interface Layer {
  readonly folder: string;
  readonly patterns: Ignore;
}

const IGNORE_FILES = ['.git/info/exclude', '.gitignore'];

/** The ignore files that hold in one folder, read as git reads them. */
export class IgnoreRules {
  private constructor(
    /** The same for the same rules. */
    readonly stamp: string = 'none',
    private readonly nearestFirst: readonly Layer[] = [],
  ) {}

  /** Those of the repository that holds the workspace, unless they ignore all of it. */
  static above(root: string): IgnoreRules {
    const folders: string[] = [];
    for (let folder = root; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
      if (dirname(folder) === folder) return new IgnoreRules();
      folders.unshift(dirname(folder));
    }
    const rules = folders.reduce((outer, folder) => outer.inside(folder), new IgnoreRules());
    return rules.ignores(root, true) ? new IgnoreRules() : rules;
  }

  /** With the folder's own rules added. */
  inside(folder: string): IgnoreRules {
    const files = IGNORE_FILES.map((name) => join(folder, name)).filter(existsSync);
    if (files.length === 0) return this;
    const text = files.map((file) => attempt(() => new TextDecoder().decode(contentOf(file)))).join('\n');
    const patterns = ignore({ ignoreCase: false, allowRelativePaths: true }).add(text);
    return new IgnoreRules(digest(this.stamp + text).slice(0, 16), [{ folder, patterns }, ...this.nearestFirst]);
  }

  ignores(file: string, isFolder: boolean): boolean {
    for (const { folder, patterns } of this.nearestFirst) {
      const { ignored, unignored } = patterns.test(relative(folder, file).replaceAll(sep, '/') + (isFolder ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}
