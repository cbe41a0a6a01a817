// Packs the same build as `npm pack`, whose flags it takes, with the heavy packages as optional peers.
import { execFileSync } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HEAVY_PACKAGES, RARELY_NEEDED } from '../sdk/built-ins/heavy-packages.js';

/** The build holds these. Only a provider that is ejected needs them installed. */
const SDKS = ['openai', '@anthropic-ai/sdk', '@google/generative-ai'];

const flags = process.argv.slice(2);
const npm = (args: string[], stdout: number): unknown =>
  execFileSync(process.execPath, [process.env.npm_execpath ?? '', ...args], { stdio: ['ignore', stdout, 2] });
if (!flags.includes('--ignore-scripts')) npm(['run', 'build'], 2);

const { scripts: _, devDependencies: __, ...manifest } = JSON.parse(await readFile('package.json', 'utf8'));
for (const name of new Set([...Object.values(HEAVY_PACKAGES).flat(), ...RARELY_NEEDED, ...SDKS])) {
  // npm refuses to install beside a program's own version of a peer that is out of range. `toolpack check` tests it.
  manifest.peerDependencies[name] = '*';
  manifest.peerDependenciesMeta[name] = { optional: true };
  delete manifest.dependencies[name];
}
// The build holds these too.
for (const name of ['@valibot/to-json-schema', 'zod-to-json-schema']) delete manifest.dependencies[name];

const stage = await mkdtemp(join(tmpdir(), 'toolpack-slim-'));
try {
  const always = (await readdir('.')).filter((file) => /^(README|LICENSE)/.test(file));
  for (const path of [...manifest.files, ...always]) await cp(path, join(stage, path), { recursive: true });
  await writeFile(join(stage, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  npm(['pack', stage, ...flags], 1);
} finally {
  await rm(stage, { recursive: true });
}
