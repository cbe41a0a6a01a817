import { access } from 'node:fs/promises';
import { fault } from 'toolpack-runtime/plugin';
import { type Copied, copyStore } from '../../plugins/agents/sessions/copy.js';
import { openStore } from '../../plugins/agents/sessions/open.js';
import { isPostgresUrl } from '../../plugins/agents/shared/store.js';

/** Copies the agents of a SQLite file into PostgreSQL. */
export async function copyToPostgres(file: string, url: string, warn: (message: string) => void): Promise<Copied> {
  if (!isPostgresUrl(url)) throw fault('USAGE', 'The target must be like postgres://user@host/database.');
  await access(file).catch(() => Promise.reject(fault('USAGE', `There is no file ${file}.`)));
  const options = { cwd: process.cwd(), replayBytes: 0, warn };
  const from = await openStore(file, options);
  try {
    const to = await openStore(url, options);
    return await copyStore(from, to).finally(() => to.close());
  } finally {
    await from.close();
  }
}
