// Writes docs/reload.svg from a real chat in tmux, in which a tool pack is mended. Only the model is scripted.
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { animation, type Frame } from './svg.js';

const [COLUMNS, ROWS] = [92, 23];
const [BROKEN, MENDED] = ['price', 'price * quantity'];

const pack = (sum: string): string => `import { defineTool } from 'toolpack-runtime';
import { number, object } from 'toolpack-runtime/plugin';

export default defineTool({
  name: 'cart.total', description: 'Adds up a line of the cart', effects: [],
  parameters: object({ price: number('Of one'), quantity: number('How many') }),
  execute: ({ price, quantity }) => ${sum},
});`;

const MODEL = `import { scripted } from 'toolpack-runtime/testing';
export default scripted(({ entries }) =>
  entries.at(-1).role === 'tool'
    ? \`That comes to \${entries.at(-1).content}.\`
    : { calls: [{ name: 'cart.total', arguments: { price: 4, quantity: 3 } }] });`;

const home = await mkdtemp(join(tmpdir(), 'toolpack-'));
const cwd = join(home, 'shop');
const tmux = (...args: string[]): string =>
  execFileSync('tmux', ['-u', '-S', join(home, 'tmux'), ...args], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8' },
  });
const frames: Frame[] = [];
let shownSum = BROKEN;

/** Adds a frame, with the pack above the chat, once the chat shows `text`. */
async function film(text: string, ms: number): Promise<void> {
  for (let tries = 0; !tmux('capture-pane', '-p').includes(text); tries++) {
    if (tries === 300) throw new Error(`The chat never showed "${text}":\n${tmux('capture-pane', '-p')}`);
    await setTimeout(50);
  }
  await setTimeout(150);
  const title = (name: string): string => `\x1b[36m${`── ${name} `.padEnd(COLUMNS, '─')}\x1b[0m`;
  const source = pack(`\x1b[33m${shownSum}\x1b[0m`);
  frames.push({
    screen: [title('cart.ts'), source, title('toolpack chat'), tmux('capture-pane', '-pe').trimEnd()].join('\n'),
    ms,
  });
}

async function ask(question: string, answer: string, ms: number): Promise<void> {
  tmux('send-keys', '-l', question);
  await film(question, 1200);
  tmux('send-keys', 'Enter');
  await film(answer, ms);
}

await mkdir(cwd);
await writeFile(join(cwd, 'cart.ts'), pack(BROKEN));
await writeFile(join(cwd, 'model.ts'), MODEL);
const chat = [
  process.execPath,
  resolve('dist/cli.js'),
  'chat',

  '--plugin',
  './model.ts',
  '--plugin',
  './cart.ts',
];
tmux('new-session', '-d', '-x', String(COLUMNS), '-y', String(ROWS), '-c', cwd, ...chat, ';', 'set', 'remain-on-exit');
try {
  await film('/help', 1000);
  await ask('What do three mugs at 4 euros cost?', 'comes to 4.', 2200);
  for (const length of [7, 11, MENDED.length]) {
    shownSum = MENDED.slice(0, length);
    await film('', 450);
  }
  await writeFile(join(cwd, 'cart.ts'), pack(MENDED));
  await film('reloaded', 1500);
  await ask('Add it up again.', 'comes to 12.', 4000);
  await writeFile('docs/reload.svg', animation('A tool is mended while the chat runs', frames, COLUMNS));
} finally {
  tmux('kill-server');
  await rm(home, { recursive: true, force: true, maxRetries: 5 });
}
