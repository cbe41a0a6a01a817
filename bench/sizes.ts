// What the package weighs, installed and bundled, beside the AI SDK.
import { execFileSync } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

const OURS = `import { Toolpack } from 'toolpack-runtime';
import { z } from 'zod';
const weather = { name: 'weather', description: 'The weather', parameters: z.object({ city: z.string() }), execute: () => 'Sunny' };
const sdk = await Toolpack.init({ provider: 'openai' });
sdk.getClient().getToolRegistry().register(weather);
console.log((await sdk.generate('Hi')).content);`;

const THEIRS = `import { openai } from '@ai-sdk/openai';
import { generateText, tool } from 'ai';
import { z } from 'zod';
const weather = tool({ description: 'The weather', inputSchema: z.object({ city: z.string() }), execute: () => 'Sunny' });
console.log((await generateText({ model: openai('gpt-4.1'), tools: { weather }, prompt: 'Hi' })).text);`;

const run = (cwd: string, program: string, ...args: string[]): string =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** `prepare` gets an empty project, and returns what to install in it. */
async function measure(name: string, program: string, prepare: (dir: string) => Promise<string[]>): Promise<void> {
  const dir = await mkdtemp(join(tmpdir(), 'toolpack-size-'));
  try {
    await writeFile(join(dir, 'package.json'), '{}');
    run(dir, 'npm', 'install', '--ignore-scripts', ...(await prepare(dir)));
    const installed = (Number.parseInt(run(dir, 'du', '-sk', 'node_modules'), 10) * 1024) / 1e6;
    const options = { bundle: true, minify: true, platform: 'node', format: 'esm', write: false } as const;
    const { outputFiles } = await build({ ...options, stdin: { contents: program, resolveDir: dir } });
    const bundled = Number(outputFiles[0]?.contents.length) / 1e6;
    console.log(`| ${name} | ${installed.toFixed(0)} MB | ${bundled.toFixed(2)} MB |`);
  } finally {
    await rm(dir, { recursive: true });
  }
}

const packedBy =
  (...command: string[]) =>
  async (dir: string): Promise<string[]> => {
    run('.', 'npm', ...command, '--ignore-scripts', '--pack-destination', dir);
    return (await readdir(dir)).filter((file) => file.endsWith('.tgz')).map((file) => `./${file}`);
  };

const { dependencies: peers } = JSON.parse(await readFile('bench/peers/package.json', 'utf8'));
console.log('| Package | Installed | Bundled |\n| - | -: | -: |');
await measure('This runtime', OURS, packedBy('pack'));
await measure('This runtime, slim', OURS, packedBy('run', 'pack:slim', '--'));
await measure(`AI SDK ${peers.ai}`, THEIRS, async () =>
  ['ai', '@ai-sdk/openai', 'zod'].map((name) => `${name}@${peers[name]}`),
);
