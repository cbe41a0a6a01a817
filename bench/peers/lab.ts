import { type ChildProcess, execFile, execSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import type { Api } from './job.js';
import type { ProbeName } from './probe.js';
import type { Figures } from './statistics.js';
import type { WorkloadName } from './workloads.js';

const HERE = import.meta.dirname;
const BUILT = join(HERE, 'dist');
/** The whole environment of a measured process, so that it has no keys or proxies and reports to nobody. */
const ENV = { DO_NOT_TRACK: '1', MASTRA_TELEMETRY_DISABLED: '1', MASTRA_OFFLINE: '1', OTEL_SDK_DISABLED: 'true' };

export const TIME_LIMIT_S = 30;

/** Runs the model server, and takes each measurement in a process of its own. */
export class Lab {
  private constructor(
    private readonly server: ChildProcess,
    private readonly url: string,
  ) {}

  static async open(): Promise<Lab> {
    execSync('npm install --no-save --ignore-scripts --no-audit --no-fund', { cwd: HERE, stdio: ['ignore', 2, 2] });
    // Compiled beforehand, because loading TypeScript would count towards a cold start.
    await build({
      absWorkingDir: HERE,
      entryPoints: ['worker.ts', 'probe.ts', 'server/server.ts', 'contenders/**/*.ts'],
      entryNames: '[name]',
      outdir: BUILT,
      bundle: true,
      packages: 'external',
      format: 'esm',
      platform: 'node',
    });
    const server = fork(join(BUILT, 'server.js'), { execArgv: [] });
    const [url] = await once(server, 'message');
    return new Lab(server, url);
  }

  /** Nothing for a contender that passes the time limit. */
  work(contender: string, api: Api, workload: WorkloadName): Promise<Figures | undefined> {
    return this.#measure(['worker.js', contender, api, workload], TIME_LIMIT_S * 1000).catch((error) => {
      if (!error.killed) throw error;
      return undefined;
    });
  }

  probe(name: ProbeName): Promise<Figures> {
    return this.#measure(['--expose-gc', 'probe.js', name]);
  }

  close(): void {
    this.server.disconnect();
  }

  async #measure(args: readonly string[], timeout?: number): Promise<Figures> {
    const options = { cwd: BUILT, env: ENV, timeout };
    const { stdout } = await promisify(execFile)(process.execPath, [...args, this.url], options);
    return JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1));
  }
}
