import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import type { Confiner, Program } from './confiner.js';
import type { FileView } from './file-view.js';
import { foldersAbove } from './paths.js';

const BASICS = `(version 1) (deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.logd"))`;
const DEVICES = `(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))`;
const RULES = {
  none: ['deny file-read-data file-write*'],
  read: ['allow file-read* file-read-data', 'deny file-write*'],
  write: ['allow file-read* file-read-data file-write*'],
};

/** Confines processes on macOS. It has never been run there. */
export class Seatbelt implements Confiner {
  #port?: number;

  constructor(readonly temporaryFolder: string) {}

  async listen(): Promise<Server> {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    this.#port = (server.address() as AddressInfo).port;
    return server;
  }

  async spawn({ command, args, cwd, env }: Program, view: FileView, options: SpawnOptions): Promise<ChildProcess> {
    // Both programs are the system's own, so they ignore variables such as DYLD_INSERT_LIBRARIES.
    const words = ['-p', this.#profileOf(view), '/usr/bin/env', '--', command, ...args];
    const child = spawn('/usr/bin/sandbox-exec', words, { ...options, cwd, env });
    await once(child, 'spawn');
    return child;
  }

  close(): void {}

  /** The last rule that matches decides, so folders come before what they hold. */
  #profileOf(view: FileView): string {
    const rules = new Map(view.rules).set(this.temporaryFolder, 'write');
    const paths = [...rules.keys()].sort();
    const files = paths.flatMap((path) =>
      RULES[rules.get(path) ?? 'none'].map((rule) => `(${rule} (subpath ${JSON.stringify(path)}))`),
    );
    // Renaming a folder above a protected path would take it out from under its rule.
    const fixed = [...new Set(paths.flatMap(foldersAbove))].map(
      (folder) => `(deny file-write-unlink (literal ${JSON.stringify(folder)}))`,
    );
    const proxy = this.#port ? [`(allow network-outbound (remote tcp "localhost:${this.#port}"))`] : [];
    return [BASICS, ...files, ...fixed, DEVICES, ...proxy].join('\n');
  }
}
