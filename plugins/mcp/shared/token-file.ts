import { hash, randomUUID } from 'node:crypto';
import { chmod, mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import type { Host } from 'toolpack-runtime/plugin';
import { homeOf } from './variables.js';

/** A lock that is older than this was left by a process that died. */
export const LOCK_MS = 30_000;

/** All that is needed to use a sign-in and to refresh it. */
export interface SignIn {
  readonly version: 1;
  readonly url: string;
  /** A refresh token goes only here, whatever the server names later. */
  readonly authorizationServer: string;
  readonly metadata?: AuthorizationServerMetadata;
  readonly resource?: string;
  readonly client: OAuthClientInformationMixed;
  readonly tokens: OAuthTokens;
  readonly expiresAt?: number;
  /** What the next sign-in asks for: the scopes of this one, and those that the server has missed since. */
  readonly scopes: readonly string[];
}

/** The sign-in to one server. The file is named for the server's URL, so no other server is given its tokens. */
export class TokenFile {
  readonly path: string;

  constructor(
    private readonly url: URL,
    host: Host,
  ) {
    this.path = join(homeOf(host), '.toolpack', 'mcp-tokens', `${hash('sha256', url.href)}.json`);
  }

  /** A file that cannot be read counts as none, and the next sign-in replaces it. */
  async read(): Promise<SignIn | undefined> {
    const signIn: Partial<SignIn> | undefined = await readFile(this.path, 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    return signIn?.url === this.url.href && signIn.tokens?.access_token ? (signIn as SignIn) : undefined;
  }

  /** One change at a time, across processes: a refresh token that is used twice can end the whole sign-in. */
  async update(change: (present: SignIn | undefined) => Promise<SignIn | undefined>): Promise<SignIn | undefined> {
    const lock = `${this.path}.lock`;
    await mkdir(dirname(lock), { recursive: true, mode: 0o700 });
    await chmod(dirname(lock), 0o700);
    while (!(await take(lock))) await sleep(50);
    try {
      const present = await this.read();
      const next = await change(present);
      if (next && next !== present) {
        const draft = `${this.path}.${randomUUID()}`;
        await writeFile(draft, JSON.stringify(next, null, 2), { mode: 0o600 });
        await rename(draft, this.path);
      }
      return next;
    } finally {
      await rm(lock, { force: true });
    }
  }
}

/** Renewed a little early, so that a token does not run out on its way. */
export function expiryOf({ expires_in: seconds }: OAuthTokens): number | undefined {
  return seconds === undefined ? undefined : Date.now() + Math.max(seconds * 0.9, seconds - 60) * 1000;
}

async function take(lock: string): Promise<boolean> {
  try {
    await writeFile(lock, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > LOCK_MS) await rm(lock, { force: true });
    return false;
  }
}
