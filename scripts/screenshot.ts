// Writes docs/console.png. TOOLPACK_TEST_CHROMIUM is the path of a Chromium.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { type ScriptedReply, scripted } from 'toolpack-runtime/testing';

// The page is served from the build.
const { createAgentX, createServer }: typeof import('toolpack-runtime/agents') = await import(
  new URL('../dist/agents.js', import.meta.url).href
);

const calling = (name: string, args: object): ScriptedReply => ({
  calls: [{ name, arguments: args }],
  usage: { inputTokens: 1450, outputTokens: 40 },
});
const path = 'src/cart.ts';
const steps = ['Find where the total is worked out', 'Count the quantity of each item', 'Run the tests'];
const model = scripted([
  calling('submit_plan', { summary: 'Fix the cart total', steps: steps.map((description) => ({ description })) }),
  calling('fs.read_file', { path }),
  `\`total\` in **${path}** adds each price once, whatever the quantity.`,
  calling('fs.replace_in_file', { path, search: 'item.price', replace: 'item.price * item.quantity' }),
]);

const cwd = await mkdtemp(join(tmpdir(), 'toolpack-'));
await mkdir(join(cwd, 'src'));
await writeFile(
  join(cwd, path),
  'export const total = (items) =>\n  items.reduce((sum, item) => sum + item.price, 0);\n',
);
const token = crypto.randomUUID();
const server = await createServer({
  cwd,
  env: {},
  tools: true,
  defaultMode: 'agent',
  plugins: ['console', model],
  policy: { effects: { write: 'ask' } },
  agents: { workspaces: { shop: '.' } },
  server: { tokens: [{ token, containers: '*', admin: true }], drainMs: 0 },
});
const serverUrl = await server.listen(0);
const agentx = await createAgentX({ serverUrl, headers: { authorization: `Bearer ${token}` } });
const browser = await chromium.launch({ executablePath: process.env.TOOLPACK_TEST_CHROMIUM });
try {
  for (const [containerId, name] of Object.entries({
    docs: 'Release notes',
    support: 'Support triage',
    shop: 'Cart bug',
  }))
    await agentx.images.create({ containerId, name });
  const page = await browser.newPage({ viewport: { width: 1280, height: 920 }, reducedMotion: 'reduce' });
  await page.goto(`${serverUrl.replace('ws', 'http')}/#token=${token}`);
  await page.getByRole('link', { name: 'Cart bug' }).click();
  await page.getByLabel('Message').fill('Two of the same item cost as much as one. Can you fix that?');
  await page.keyboard.press('Enter');
  await page.getByText('Waits for you').waitFor();
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  await page.screenshot({ path: 'docs/console.png', animations: 'disabled' });
} finally {
  await Promise.all([browser.close(), agentx.dispose(), server.close()]);
  await rm(cwd, { recursive: true });
}
