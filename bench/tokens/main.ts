// Counts the prompt tokens of the same work in toolpack, pi and the AI SDK, and prints the tables of docs/tokens.md.
// It fails when a target is missed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inFolder, median, timed } from '../agents/support.js';
import { aiSdk, type Contender, type Place, pi, toolpack, writeFiles } from './contenders.js';
import { type Bill, costOf, type Play, startModel } from './model.js';
import { storeLongConversation } from './restart.js';
import { adding, coding, DONE, type Work } from './work.js';

const figure = (value: number): string => Math.round(value).toLocaleString('en');

function atMost(limit: number, value: number, what: string): void {
  if (value <= limit) return;
  console.error(`Missed: ${what} is ${value}, and must be at most ${limit}.`);
  process.exitCode = 1;
}

function withModel<Value>(play: Play, use: (place: Place, bill: Bill) => Promise<Value>): Promise<Value> {
  return inFolder(async (folder) => {
    const { baseUrl, bill, close } = await startModel(play);
    writeFiles(folder, { 'home/.keep': '', 'project/README.md': '' });
    return use({ cwd: join(folder, 'project'), home: join(folder, 'home'), baseUrl }, bill).finally(close);
  });
}

/** Nothing, for a contender that stops at the context window. */
function billFor(contender: Contender, work: Work, flags?: readonly string[]): Promise<Bill | undefined> {
  return withModel(work.play(contender.calls), async (place, bill) => {
    writeFiles(place.cwd, work.files);
    const answer = await contender.ask(work.task, place, flags).catch((error) => String(error));
    if (answer !== DONE && bill.hasOverflowed) return undefined;
    if (answer !== DONE) throw new Error(`The work was not done: ${answer}`);
    for (const [path, text] of Object.entries(work.edited ?? {}))
      if (readFileSync(join(place.cwd, path), 'utf8') !== text) throw new Error(`${path} was not edited.`);
    return bill;
  });
}

/** Prints the rows of one work. It gives toolpack's share of the best peer's cost, and the bills by runtime. */
async function compare(
  title: string,
  work: Work,
  others: Record<string, Bill | undefined> = {},
): Promise<{ share: number; bills: Record<string, Bill | undefined> }> {
  const peers = { pi: await billFor(pi, work), 'AI SDK': await billFor(aiSdk, work) };
  const costs = Object.values(peers).flatMap((bill) => (bill ? costOf(bill) : []));
  const shareOf = (bill?: Bill): number => (bill && costs.length > 0 ? costOf(bill) / Math.min(...costs) : Number.NaN);
  const bills = { toolpack: await billFor(toolpack, work), ...others, ...peers };
  for (const [index, [name, bill]] of Object.entries(bills).entries()) {
    const cells = bill
      ? [...[bill.calls, bill.sent, bill.uncached, costOf(bill)].map(figure), shareOf(bill).toFixed(2)]
      : ['overflows', '', '', '', ''];
    console.log(`| ${[index === 0 ? title : '', name, ...cells].join(' | ')} |`);
  }
  return { share: shareOf(bills.toolpack), bills };
}

async function tokens(): Promise<void> {
  console.log("| Work | Runtime | Model calls | Sent | Uncached | Cost | Of the best peer's |\n|-|-|-:|-:|-:|-:|-:|");
  const large = await compare('Coding', coding(18_000, 400));
  const small = await compare('Coding, small results', coding(6000, 100));
  const script = await billFor(toolpack, adding(true), ['-p', 'code-mode']);
  const { bills } = await compare('Adding up 200 files', adding(false), { 'toolpack, with a script': script });
  const [first, firstOfPi] = [Number(large.bills.toolpack?.first), Number(large.bills.pi?.first)];
  console.log(`\nThe first request for coding: ${figure(first)} tokens, and ${figure(firstOfPi)} in pi`);

  atMost(0.7, Math.max(large.share, small.share), "the share of the best peer's cost");
  atMost(0.05, Number(script?.sent) / Number(bills.toolpack?.sent), "a script's share of the tokens of plain calls");
  atMost(firstOfPi, first, 'the first request');
}

function* greeting(): Play {
  for (;;) yield 'Hello.';
}

const restart = (): Promise<void> =>
  withModel(greeting(), async (place, bill) => {
    const sayHi = await storeLongConversation(place);
    await sayHi();
    console.log(`\n20,000 messages that have no summary yet: ${bill.calls} model calls, ${figure(bill.sent)} tokens`);
    const [{ calls, sent }, times] = [{ ...bill }, [] as number[]];
    while (times.length < 5) {
      const started = performance.now();
      await sayHi();
      times.push(bill.askedAt - started);
    }
    const each = `${(bill.calls - calls) / 5} model call, ${figure((bill.sent - sent) / 5)} tokens`;
    console.log(`After each later restart: ${each}, ${figure(median(times))} ms until the model is asked`);
    atMost(1, (bill.calls - calls) / 5, 'the number of model calls after a restart');
    atMost(300, median(times), 'the time to open, in ms,');
  });

async function warmScript(cwd: string): Promise<void> {
  const { Toolpack }: typeof import('toolpack-runtime') = await import(pathToFileURL('dist/index.js').href);
  const sdk = await Toolpack.init({ cwd, env: {}, tools: true, plugins: ['code-mode'] });
  const times: number[] = [];
  const runScript = async (): Promise<void> => {
    const { content } = await sdk.callTool('code.run', { code: 'return 1' });
    if (content !== '1') throw new Error(content);
  };
  while (times.length < 101) times.push(await timed(runScript));
  await sdk.disconnect();
  console.log(
    `A script that does nothing: ${figure(times[0] ?? 0)} ms the first time, then ${median(times).toFixed(1)} ms`,
  );
  atMost(20, median(times), 'the time of a warm script, in ms,');
}

const only = process.argv[2];
if (only !== 'times') await tokens();
if (only !== 'tokens') {
  await restart();
  await inFolder(warmScript);
}
