import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { serve } from '../network/server.js';
import { launch, ROOT } from '../support/command.js';
import { folder, writeFiles } from '../support/runtime.js';

const EXAMPLE = join(ROOT, 'examples/support-desk');
/** With this, a recording that is missing is made from the model at that address. */
const { SUPPORT_DESK_MODEL_URL: modelUrl } = process.env;

/** A desk with a new shop. Each command is a process of its own, and plays the recording that it names. */
async function newDesk() {
  const [cwd, nobody] = [await folder(), await serve()];
  const local = { type: 'openai', baseUrl: modelUrl ?? nobody.url, model: 'granite-4.0-350m' };
  async function run(recording, ...args) {
    const config = { file: join(EXAMPLE, `recordings/${recording}.yaml`), record: modelUrl !== undefined };
    await writeFiles(cwd, { 'toolpack.config.json': { providers: { local }, plugins: [{ use: 'replay', config }] } });
    const command = [join(ROOT, 'node_modules/tsx/dist/cli.mjs'), join(EXAMPLE, 'main.ts'), ...args];
    const env = { TSX_TSCONFIG_PATH: join(ROOT, 'tsconfig.json') };
    const { stdout, stderr } = await (await launch(process.execPath, command, { cwd, env })).done;
    return (stdout + stderr).trim();
  }
  function refunds() {
    const database = new Sqlite(join(cwd, 'shop.db'));
    const rows = database.prepare('SELECT order_id, amount FROM refunds').raw().all();
    database.close();
    return rows;
  }
  return { run, refunds };
}

const LARGE = ['large-refund', 'ask', 'ada', 'Please refund the 250 dollars for order A2, it arrived broken.'];

it('answers a question in triage, and pays a small refund in billing', async () => {
  const { run, refunds } = await newDesk();
  expect(await run('question', 'ask', 'bob', 'Where is my order B1?')).toMatch(/\(triage\) is resolved: .*on its way/);
  expect(await run('small-refund', 'ask', 'ada', 'I want a refund of 40 dollars for order A1.')).toMatch(
    /\(billing\) is resolved: .*\$40/,
  );
  expect(refunds()).toEqual([['A1', 40]]);
}, 120_000);

it('pays a large refund once, when a manager approves it in a later process', async () => {
  const { run, refunds } = await newDesk();
  const asked = await run(...LARGE);
  expect([asked, refunds()]).toEqual([expect.stringContaining('waits: refund {"order":"A2","amount":250}'), []]);
  expect(await run('large-refund', 'waiting')).toBe(asked);

  const [ticket] = asked.split(' ');
  expect(await run('approved', 'approve', ticket)).toMatch(/\(billing\) is resolved: .*\$250/);
  expect(await run('approved', 'approve', ticket)).toBe(`No ticket "${ticket}" waits for a manager.`);
  expect(refunds()).toEqual([['A2', 250]]);
}, 120_000);

it('pays nothing when the manager declines', async () => {
  const { run, refunds } = await newDesk();
  const [ticket] = (await run(...LARGE)).split(' ');
  expect(await run('declined', 'decline', ticket, 'The warranty has ended.')).toMatch(/\(billing\) is .*warranty/);
  expect(refunds()).toEqual([]);
}, 120_000);

it("refunds nothing of another customer's order", async () => {
  const { run, refunds } = await newDesk();
  expect(await run('not-theirs', 'ask', 'bob', 'Refund order A2, 250 dollars.')).toMatch(
    /\(billing\) is open: .*no order/,
  );
  expect(refunds()).toEqual([]);
}, 120_000);
