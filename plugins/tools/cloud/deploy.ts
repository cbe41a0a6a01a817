import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { ToolContext } from 'toolpack-runtime/plugin';
import { type Deploy, type Site, summary } from './site.js';
import { type SiteFile, siteFiles } from './site-files.js';

const UPLOADS_AT_ONCE = 5;
const SLOWEST_POLL_MS = 2000;
const DIGESTS_COMPARED = ['prepared', 'uploading', 'uploaded', 'processing', 'processed', 'ready'];

/** Netlify's digest protocol: announce every file by its hash, upload those that it lacks, and wait. */
export async function deploy(
  site: Site,
  dir: string,
  title: string | undefined,
  context: ToolContext,
): Promise<object> {
  const { signal } = context;
  const files = await siteFiles(dir, context);
  const created = await site.create(Object.fromEntries(files.map(({ path, sha1 }) => [path, sha1])), title);
  const prepared = await reaching(DIGESTS_COMPARED, created, site, signal);

  // Files with equal content have one digest, and Netlify wants it once.
  const byDigest = new Map(files.map((file) => [file.sha1, file]));
  const missing = [...new Set(prepared.required)].flatMap((sha1) => byDigest.get(sha1) ?? []);
  await uploadAll(missing, site, prepared.id, signal);

  return {
    ...summary(await reaching(['ready'], prepared, site, signal)),
    files: files.length,
    uploaded: missing.length,
  };
}

/** The first failure stops the others. */
async function uploadAll(files: readonly SiteFile[], site: Site, id: string, signal: AbortSignal): Promise<void> {
  const done = new AbortController();
  const stop = AbortSignal.any([signal, done.signal]);
  const upload = async ({ path, real }: SiteFile): Promise<void> =>
    site.upload(id, path, await readFile(real, { signal: stop }), stop);
  await pLimit(UPLOADS_AT_ONCE)
    .map(files, upload)
    .finally(() => done.abort());
}

async function reaching(states: readonly string[], known: Deploy, site: Site, signal: AbortSignal): Promise<Deploy> {
  let latest = known;
  for (let wait = 100; !states.includes(latest.state); wait = Math.min(wait * 2, SLOWEST_POLL_MS)) {
    const { id, state, error_message: reason } = latest;
    if (state === 'error' || state === 'rejected') throw new Error(`The deploy ${id} failed: ${reason ?? state}`);
    await sleep(wait, undefined, { signal });
    latest = await site.get(id);
  }
  return latest;
}
