import { readFile, stat } from 'node:fs/promises';
import type { Change } from './changes.js';
import { unifiedDiff } from './compare.js';
import { ifMissing, mustSuitFile, type Place } from './places.js';

const LARGEST_FILE = 4 * 2 ** 20;

/** What `changeFiles` would do, as a unified diff. Throws where it would fail, or where a diff could not show it. */
export async function previewOf(changes: readonly Change[]): Promise<string> {
  const files = new Map<string, { name: string; before?: Buffer; after: Buffer }>();
  for (const { place, to } of changes) {
    const { name, before, after } = files.get(place.real) ?? {
      name: place.name,
      before: await bytesAt(place),
      after: undefined,
    };
    files.set(place.real, {
      name,
      before,
      after: typeof to === 'function' ? await to(after ?? before ?? Buffer.of()) : to,
    });
  }

  const patches = [...files.values()].map(async ({ name, before, after }) =>
    unifiedDiff([before ? name : '/dev/null', name], textOf(before), textOf(after), 3),
  );
  return (await Promise.all(patches)).join('');
}

async function bytesAt(place: Place): Promise<Buffer | undefined> {
  await mustSuitFile(place);
  const stats = await stat(place.real).catch(ifMissing);
  if (stats && stats.size > LARGEST_FILE) throw new Error(`${place.name} is too large to be compared.`);
  return stats && readFile(place.real);
}

const textOf = (bytes?: Buffer): string => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
