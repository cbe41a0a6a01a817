import { answerTo, argumentsFor, receipt, TOOL_COUNT, toolName } from '../job.js';
import type { Turn } from './protocols.js';

/** The next turn of the task in a request of any API. Throws if the request lacks a tool or an earlier result. */
export function nextTurn(body: string): Turn {
  JSON.parse(body);
  const [rounds = 0, padding = 0, deltas = 0] = /task (\d+) (\d+) (\d+)/.exec(body)?.slice(1).map(Number) ?? [];
  const task = { rounds, padding, deltas };

  const described = body.match(/products of catalogue \d+/g)?.length;
  if (described !== TOOL_COUNT) throw new Error(`The request has ${described} tools, not ${TOOL_COUNT}.`);
  const results = body.match(/receipt \d+ of \d+\./g) ?? [];
  const { length } = argumentsFor(0, task).text;
  if (results.some((result, round) => result !== receipt(round + 1, length))) throw new Error('A result is wrong.');

  const round = results.length;
  if (round >= rounds) return { text: answerTo(task) };
  return { text: [], call: { id: `call_${round}`, name: toolName(round), args: argumentsFor(round, task) } };
}
