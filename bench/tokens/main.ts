// Counts the prompt tokens of the same work in toolpack, pi and the AI SDK, and prints the tables of docs/tokens.md.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inFolder, median, timed } from '../agents/support.js';
import { aiSdk, type Contender, type Place, pi, toolpack, writeFiles } from './contenders.js';
import { type Bill, costOf, type Play, startModel } from './model.js';
import { storeLongConversation } from './restart.js';
import { adding, coding, DONE, type Work } from './work.js';

const figure = (value: number): string => Math.round(value).toLocaleString('en');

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
    if (answer === DONE) return bill;
    if (bill.hasOverflowed) return undefined;
    throw new Error(`The work was not done: ${answer}`);
  });
}

async function compare(
  title: string,
  work: Work,
  others: Record<string, () => Promise<Bill | undefined>>,
): Promise<void> {
  const peers = { pi: await billFor(pi, work), 'AI SDK': await billFor(aiSdk, work) };
  const best = Math.min(...Object.values(peers).flatMap((bill) => (bill ? costOf(bill) : [])));
  const bills: Record<string, Bill | undefined> = { toolpack: await billFor(toolpack, work) };
  for (const [name, measure] of Object.entries(others)) bills[name] = await measure();
  for (const [index, [name, bill]] of Object.entries({ ...bills, ...peers }).entries()) {
    const cells = bill
      ? [...[bill.calls, bill.sent, bill.uncached, costOf(bill)].map(figure), (costOf(bill) / best).toFixed(2)]
      : ['overflows', '', '', '', ''];
    console.log(`| ${[index === 0 ? title : '', name, ...cells].join(' | ')} |`);
  }
}

async function tokens(): Promise<void> {
  console.log("| Work | Runtime | Model calls | Sent | Uncached | Cost | Of the best peer's |\n|-|-|-:|-:|-:|-:|-:|");
  await compare('Coding', coding(18_000, 400), {});
  await compare('Coding, small results', coding(6000, 100), {});
  await compare('Adding up 200 files', adding(false), {
    'toolpack, with a script': () => billFor(toolpack, adding(true), ['-p', 'code-mode']),
  });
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
    while (times.length < 5) times.push(await sayHi());
    const each = `${(bill.calls - calls) / 5} model call, ${figure((bill.sent - sent) / 5)} tokens`;
    console.log(`After each later restart: ${each}, ${figure(median(times))} ms until the model is asked`);
  });

async function warmScript(cwd: string): Promise<void> {
  const { Toolpack }: typeof import('toolpack-runtime') = await import(pathToFileURL('dist/index.js').href);
  const sdk = await Toolpack.init({ cwd, env: {}, tools: true, plugins: ['code-mode'] });
  const times: number[] = [];
  while (times.length < 101) times.push(await timed(() => sdk.callTool('code.run', { code: 'return 1' })));
  await sdk.disconnect();
  console.log(
    `A script that does nothing: ${figure(times[0] ?? 0)} ms the first time, then ${median(times).toFixed(1)} ms`,
  );
}

const only = process.argv[2];
if (only !== 'times') await tokens();
if (only !== 'tokens') {
  await restart();
  await inFolder(warmScript);
}
