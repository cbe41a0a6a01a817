// Runs in the nodes of a test cluster. Each function of the test's config is a call back to the test's own process.
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { fromErrorData } from '../../plugins/agents/shared/errors.js';

async function callBack(url, args, signal, reply) {
  const response = await new Promise((resolve, reject) =>
    request(url, { method: 'POST', signal }, resolve).on('error', reject).end(JSON.stringify(args)),
  );
  let call;
  for await (const line of createInterface(response.on('error', () => {}))) {
    const { type, args: given, value, error } = JSON.parse(line);
    if (error) throw fromErrorData(error);
    if (!type) return value;
    if (type === 'toolCall') call = reply.toolCall(...given);
    else (type === 'append' ? call : reply)[type](...given);
  }
}

const visible = (holder) => ({ session: { context: holder?.session?.context } });

export const revive = (json) =>
  JSON.parse(json, (key, value) => {
    if (value?.$taps) return (ctx) => value.$taps.forEach(([hook, handler]) => void ctx.tap(hook, handler));
    if (!value?.$url) return value;
    if (key === 'stream') return (asked, reply, { signal }) => callBack(value.$url, [asked], signal, reply);
    return (subject, holder) => callBack(value.$url, [subject, visible(holder)], holder?.signal);
  });
