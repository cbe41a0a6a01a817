import { isAbsolute, relative } from 'node:path';
import type { PluginInfo } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import { harmless, type Terminal } from '../terminal.js';

export function plugins(flags: CommonFlags & { json?: boolean }, terminal: Terminal): Promise<number> {
  return withEngine(flags, terminal, { watch: false }, async ({ kernel }) => {
    const loaded = kernel.plugins.list();
    process.stdout.write(
      `${flags.json ? JSON.stringify(loaded, null, 2) : harmless(loaded.map(describe).join('\n'))}\n`,
    );
    return EXIT.ok;
  });
}

function describe(
  { name, version, source, origin, requires, services, items, taps, isIsolated }: PluginInfo,
  index: number,
): string {
  const facts: Record<string, readonly string[]> = {
    requires: Object.entries(requires).map(([needed, range]) => (range === '*' ? needed : `${needed} ${range}`)),
    services,
    ...items,
    taps: taps.map(({ hook, stage }) => (stage === 0 ? hook : `${hook} (stage ${stage})`)),
  };
  const from = [
    isAbsolute(source) ? relative('.', source) : source,
    origin === 'default' ? [] : origin,
    isIsolated ? 'isolated' : [],
  ]
    .flat()
    .join('; ');
  const lines = Object.entries(facts).flatMap(([label, values]) =>
    values.length > 0 ? `      ${label}: ${values.join(', ')}` : [],
  );
  return [`${String(index + 1).padStart(3)}. ${name} ${version} (${from})`, ...lines].join('\n');
}
