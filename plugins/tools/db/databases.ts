import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { didYouMean, expandVariables, type PluginContext, type Run, type ToolContext } from 'toolpack-runtime/plugin';
import { roomIn } from '../shared/results.js';
import { Database } from './database.js';
import { Pool } from './pool.js';
import { readServerUrl, type Server } from './server.js';
import type { Settings } from './settings.js';
import { SqliteConnection } from './sqlite.js';
import type { Connection, Engine } from './statement.js';

const SCHEMES: Readonly<Record<string, Engine>> = {
  postgres: 'postgres',
  postgresql: 'postgres',
  mysql: 'mysql',
  mariadb: 'mysql',
  sqlite: 'sqlite',
  file: 'sqlite',
};
const PORTS = { postgres: 5432, mysql: 3306 };

/** Finds the database that a call means, within the security settings, and keeps the pools. */
export class Databases {
  #sqliteProgram?: Promise<string>;
  readonly #pools = new Map<string, Pool>();

  constructor(
    private readonly settings: Settings,
    private readonly ctx: PluginContext,
  ) {}

  async open(db: string, context: ToolContext): Promise<Database> {
    const { connections = {}, readOnly, allowFileWrite } = this.settings;
    const entry = Object.hasOwn(connections, db) ? connections[db] : undefined;
    const named = typeof entry === 'string' ? { url: entry } : entry;
    const location = (named ? expandVariables(named.url, this.ctx.use('host').env) : db).trim();
    const engine = engineOf(location);
    let file: string | undefined;
    if (engine === 'sqlite') {
      file = named ? resolve(context.workspaceRoot, pathOf(location)) : await this.#file(location, context);
    }
    const pool =
      engine === 'sqlite' ? this.#sqlite() : await this.#server(engine, location, named !== undefined, context.run);
    const lockedName = named ? named.readOnly && db : file && (await this.#readOnlyNameOf(file, context));
    const lock =
      (readOnly && 'database.readOnly is true') ||
      (!allowFileWrite && 'security.allowFileWrite is false') ||
      (lockedName && `database.connections.${lockedName}.readOnly is true`);
    return new Database(engine, pool, {
      ...this.settings,
      file,
      lock: lock || undefined,
      maxChars: roomIn(context),
      signal: context.signal,
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#pools.values()].map((pool) => pool.close()));
  }

  async #file(location: string, { workspace }: ToolContext): Promise<string> {
    if (pathOf(location) === ':memory:') return ':memory:';
    const path = await workspace.resolve(pathOf(location), { forWriting: true });
    // Otherwise a misspelt connection name would quietly become a new file.
    const hint = /^[\w-]+$/.test(location) && didYouMean(location, Object.keys(this.settings.connections ?? {}));
    if (hint && !(await stat(path).catch(() => undefined)))
      throw new Error(`There is no database "${location}".${hint}`);
    return path;
  }

  /** The file of a read-only connection stays read-only when a model gives its path instead. */
  async #readOnlyNameOf(file: string, { workspaceRoot }: ToolContext): Promise<string | undefined> {
    for (const [name, entry] of Object.entries(this.settings.connections ?? {})) {
      if (typeof entry === 'string' || !entry.readOnly) continue;
      try {
        const path = resolve(workspaceRoot, pathOf(expandVariables(entry.url, this.ctx.use('host').env).trim()));
        if (path === file || (await identityOf(path)) === (await identityOf(file))) return name;
      } catch {
        // A server, a missing file or a variable that is not set: none is this file.
      }
    }
    return undefined;
  }

  #sqlite(): Pool {
    const { ctx } = this;
    const [host, processes] = [ctx.use('host'), ctx.use('processes')];
    return this.#pool('sqlite', async () => {
      this.#sqliteProgram ??= ctx.use('workers').compile(new URL('./sqlite.worker.js', import.meta.url));
      const env = ctx.use('secrets').scrub({ ...host.env, NODE_OPTIONS: undefined });
      const args = [await this.#sqliteProgram];
      // All sessions share it, and it opens only the files that their workspaces have let through.
      const launch = { command: process.execPath, args, cwd: host.cwd, env, purpose: 'database', sandbox: false };
      return new SqliteConnection(await processes.spawn(launch, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] }));
    });
  }

  /** Naming a server in the config is the user's own leave to reach it, so the address policy is for other URLs. */
  async #server(engine: 'postgres' | 'mysql', url: string, isNamed: boolean, run: Run): Promise<Pool> {
    if (!this.settings.allowNetwork)
      throw new Error('A database server cannot be reached: security.allowNetwork is false.');
    const given = isNamed ? undefined : readServerUrl(url, PORTS[engine]);
    // On every call, since sessions share the pool and a person's approval holds for one.
    const server: Server = given
      ? { ...given, lookup: await this.ctx.use('network').admit(given.host, given.port, run) }
      : { url };
    return this.#pool(`${isNamed} ${url}`, async () => {
      const Driver =
        engine === 'postgres'
          ? (await import('./postgres.js')).PostgresConnection
          : (await import('./mysql.js')).MysqlConnection;
      // A name with several addresses fails with one error for each, and no message of its own.
      return Driver.open(server).catch((error: AggregateError) => Promise.reject(error.errors?.[0] ?? error));
    });
  }

  #pool(key: string, connect: () => Promise<Connection>): Pool {
    const pool = this.#pools.get(key) ?? new Pool(connect);
    this.#pools.set(key, pool);
    return pool;
  }
}

function engineOf(location: string): Engine {
  const scheme = /^([a-z][\w+]+):\/\//i.exec(location)?.[1]?.toLowerCase() ?? 'sqlite';
  const engine = Object.hasOwn(SCHEMES, scheme) && SCHEMES[scheme];
  if (engine) return engine;
  throw new Error(`"${scheme}://" is not supported. Give a SQLite file, or a postgres:// or mysql:// URL.`);
}

async function identityOf(path: string): Promise<string> {
  const { dev, ino } = await stat(path, { bigint: true });
  return `${dev}:${ino}`;
}

function pathOf(location: string): string {
  return /^file:\/\//i.test(location) ? fileURLToPath(location) : location.replace(/^(sqlite|file):(\/\/)?/i, '');
}
