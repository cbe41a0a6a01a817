// The program of an isolated pack's process. The host trusts nothing in here, since the pack can change all of it.
import { Socket } from 'node:net';
import { isDeeperThan, messageOf } from 'toolpack-runtime/plugin';
import { toText } from '../../plugins/core/executor/output.js';
import { Guest } from './guest.js';
import { CHANNEL, LARGEST_MESSAGE_MB, linesOf, MOST_NESTING, type Question, type Reply } from './protocol.js';

const channel = new Socket({ fd: CHANNEL });
const guest = new Guest((level, message) => send({ log: { level, message: String(message) } }));

function send(reply: Reply): void {
  const line = toText(reply);
  if (isDeeperThan(MOST_NESTING, reply)) throw new Error(`Its result nests more than ${MOST_NESTING} deep.`);
  if (line.length > LARGEST_MESSAGE_MB * 2 ** 20) throw new Error(`Its result is over ${LARGEST_MESSAGE_MB} MB.`);
  channel.write(`${line}\n`);
}

async function answer({ id, method, params }: Question): Promise<void> {
  try {
    send({ id, result: await guest[method](params as never, id) });
  } catch (error) {
    send({ id, error: { message: messageOf(error), stack: (error as Error | undefined)?.stack } });
  }
}

async function serve(): Promise<void> {
  // Before Node 24, fetch knows of no proxy.
  if (process.env.HTTP_PROXY) {
    const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
    setGlobalDispatcher(new EnvHttpProxyAgent());
  }
  for await (const line of linesOf(channel, Number.POSITIVE_INFINITY)) void answer(JSON.parse(line));
  process.exit();
}

process.on('uncaughtException', (error) => guest.log.error(`A stray error: ${error?.stack ?? error}`));
void serve();
