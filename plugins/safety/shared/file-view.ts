import { foldersAbove, realPlace } from './paths.js';

export type Access = 'none' | 'read' | 'write';

/** What programs need in order to run, and no setting or data of this machine's own. */
export const SYSTEM_FILES: readonly string[] = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store', '/run/current-system'],
  ...['/System', '/Library/Developer', '/var/select'],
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

  accessTo(real: string): Access {
    for (const path of [real, ...foldersAbove(real)]) {
      const access = this.rules.get(path);
      if (access) return access;
    }
    return 'none';
  }

  /** A path in a writable place needs no grant, and must get none: it may have been made a symlink to anywhere. */
  async grant(access: 'read' | 'write', paths: readonly string[]): Promise<void> {
    for (const [path, real] of await resolved(paths.toSorted())) {
      if (await this.#liesInWritable(path, real)) continue;
      if (real !== path) this.links.set(path, real);
      if (this.accessTo(real) !== access) this.rules.set(real, access);
    }
  }

  /** Never widens: making a hidden path read-only leaves it hidden. Resolves to the real paths. */
  async restrict(access: 'none' | 'read', paths: readonly string[]): Promise<string[]> {
    const reals = (await resolved(paths)).map(([, real]) => real);
    for (const real of reals) if (![access, 'none'].includes(this.accessTo(real))) this.rules.set(real, access);
    return reals;
  }

  async #liesInWritable(path: string, real: string): Promise<boolean> {
    const places = real === path ? [real] : (await resolved(foldersAbove(path))).map(([, folder]) => folder);
    return places.some((place) => this.accessTo(place) === 'write');
  }
}

/** A path that cannot be followed is as much out of a confined process's reach as of ours. */
function resolved(paths: readonly string[]): Promise<(readonly [path: string, real: string])[]> {
  return Promise.all(paths.map(async (path) => [path, await realPlace(path).catch(() => path)] as const));
}
