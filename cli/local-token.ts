import { hash, randomBytes } from 'node:crypto';
import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from 'toolpack-runtime/plugin';

/** What lets the person into this folder's server while its config has no tokens. */
export interface LocalToken {
  readonly token: string;
  /** Makes it last across restarts. Resolves to what the person is told. */
  keep(): Promise<string>;
}

/** The token that was kept for this folder, or else a new one. */
export async function localToken(): Promise<LocalToken> {
  // Outside the project, so that no commit takes it along, and in a folder that the sandbox hides.
  const file = join(homedir(), '.toolpack', 'server-tokens', hash('sha256', process.cwd()).slice(0, 32));
  const kept = (await readFile(file, 'utf8').catch(() => '')).trim();
  const token = kept || randomBytes(24).toString('base64url');

  async function keep(): Promise<string> {
    try {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      if (!kept) await writeFile(file, `${token}\n`, { mode: 0o600 });
      await chmod(file, 0o600);
      return `The token is kept in ${file}. For a new one, delete that file and start again.`;
    } catch (error) {
      // A read-only home, as in many containers, is no reason to stop.
      return `The token could not be kept safely, so it may not outlast this server. ${messageOf(error)}`;
    }
  }
  return { token, keep };
}
