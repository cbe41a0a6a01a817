// The desk as a command. The provider comes from toolpack.config.json, and the data is in shop.db.
import { Toolpack } from 'toolpack-runtime';
import { modes, tools } from './agents.js';
import { Desk, type Ticket } from './desk.js';
import { freshStart } from './fresh-start.js';
import { Shop } from './shop.js';

const USAGE = 'Usage: ask CUSTOMER QUESTION | waiting | approve TICKET | decline TICKET [REASON]';

function show({ id, mode, pending, answer }: Ticket): void {
  for (const call of pending) console.log(`${id} (${mode}) waits: ${call.name} ${JSON.stringify(call.arguments)}`);
  if (answer) console.log(`${id} (${mode}) is ${answer.resolved ? 'resolved' : 'open'}: ${answer.reply}`);
  else if (pending.length === 0) console.log(`${id} (${mode}) has no answer.`);
}

const [command, subject, text] = process.argv.slice(2);
const shop = new Shop('shop.db');
const sdk = await Toolpack.init({ customTools: tools, customModes: modes, plugins: [freshStart], baseContext: false });
const desk = new Desk(sdk, shop);
try {
  if (command === 'ask' && subject && text) show(await desk.ask(subject, text));
  else if (command === 'waiting') desk.waiting().forEach(show);
  else if (command === 'approve' && subject) show(await desk.decide(subject, true));
  else if (command === 'decline' && subject) show(await desk.decide(subject, { approved: false, reason: text }));
  else throw new Error(USAGE);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  await sdk.disconnect();
  shop.db.close();
}
