import { readFile, stat } from 'node:fs/promises';
import { bytesAfter, type Change } from './changes.js';
import { unifiedDiff } from './compare.js';
import { ifMissing, mustSuitFile, type Place } from './places.js';

const LARGEST_FILE = 4 * 2 ** 20;

/** What `changeFiles` would do, as a unified diff. Throws where it would fail, or where a diff could not show it. */
export async function previewOf(changes: readonly Change[]): Promise<string> {
  const patches: string[] = [];
  for (const real of new Set(changes.map(({ place }) => place.real))) {
    const own = changes.filter(({ place }) => place.real === real);
    const { place } = own[0] as Change;
    const before = await bytesAt(place);
    const after = await bytesAfter(own, before);
    patches.push(await unifiedDiff([before ? place.name : '/dev/null', place.name], textOf(before), textOf(after), 3));
  }
  return patches.join('');
}

async function bytesAt(place: Place): Promise<Buffer | undefined> {
  await mustSuitFile(place);
  const stats = await stat(place.real).catch(ifMissing);
  if (stats && stats.size > LARGEST_FILE) throw new Error(`${place.name} is too large to be compared.`);
  return stats && readFile(place.real);
}

const textOf = (bytes?: Buffer): string => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
