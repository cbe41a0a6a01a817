import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { foldersAbove } from './paths.js';

export type Access = 'none' | 'read' | 'write';

/** What programs need in order to run, and no setting or data of this machine's own. */
export const SYSTEM_FILES: readonly string[] = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store', '/run/current-system'],
  ...['/System', '/Library/Developer', '/var/select'],
  ...['Cellar', 'opt', 'lib', 'bin'].flatMap((name) => [`/opt/homebrew/${name}`, `/home/linuxbrew/.linuxbrew/${name}`]),
  // Node with its libraries and npm, wherever a version manager has put them.
  ...['node', 'npm', 'npx', '../lib'].map((name) => resolve(process.execPath, '..', name)),
  ...['alternatives', 'ld.so.cache', 'localtime', 'os-release', 'passwd', 'group', 'hosts', 'nsswitch.conf']
    .concat('ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/ca-trust', 'pki/tls/certs')
    .map((name) => `/etc/${name}`),
];

/** The file system as a confined process sees it. The rule nearest to a path decides, and with none it is hidden. */
export class FileView {
  /** By real path. */
  readonly rules = new Map<string, Access>();
  /** The symlinks that visible paths were named by, each with its real path. */
  readonly links = new Map<string, string>();
  readonly #known = new Map<string, string>();

  accessTo(real: string): Access {
    for (const path of [real, ...foldersAbove(real)]) {
      const access = this.rules.get(path);
      if (access) return access;
    }
    return 'none';
  }

  /** For a path as it was named, which may lead through symlinks. */
  isWritable(path: string): boolean {
    return this.accessTo(this.#realOf(path)) === 'write';
  }

  /** A path in a writable place needs no grant, and must get none: it may have been made a symlink to anywhere. */
  grant(access: 'read' | 'write', paths: readonly string[]): void {
    for (const path of paths.toSorted()) {
      const real = this.#realOf(path);
      if ((real === path ? [path] : foldersAbove(path)).some((place) => this.isWritable(place))) continue;
      if (real !== path && existsSync(real)) this.links.set(path, real);
      if (this.accessTo(real) !== access) this.rules.set(real, access);
    }
  }

  /** Never widens: making a hidden path read-only leaves it hidden. Returns the real paths. */
  restrict(access: 'none' | 'read', paths: readonly string[]): string[] {
    const reals = paths.map((path) => this.#realOf(path));
    for (const real of reals) if (![access, 'none'].includes(this.accessTo(real))) this.rules.set(real, access);
    return reals;
  }

  /** Synchronous, since most of these paths are missing and a hundred rejections would cost more than the sandbox does. */
  #realOf(path: string): string {
    const real =
      this.#known.get(path) ??
      (existsSync(path) ? realpathSync.native(path) : join(this.#realOf(dirname(path)), basename(path)));
    this.#known.set(path, real);
    return real;
  }
}
