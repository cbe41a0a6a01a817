import type { SDKError } from 'toolpack-runtime/plugin';
import { fault } from 'toolpack-runtime/plugin';
import { type Comparer, describe } from './compare.js';
import type { Exchange, Recording, Request, ToolItem } from './recording.js';

/** Hands out each item of a recording once. Items are found by what they hold, so parallel work may come in any order. */
export class Player {
  readonly #unplayed: Set<Exchange | ToolItem>;

  constructor(
    private readonly recording: Recording,
    private readonly comparer: Comparer,
    private readonly path: string,
  ) {
    this.#unplayed = new Set([...recording.exchanges, ...recording.calls]);
  }

  answer(request: Request): Omit<Exchange, keyof Request> {
    const candidates = this.recording.exchanges.filter(({ messages }) => messages.length === request.messages.length);
    const exchange = this.#take(candidates, requestIn, request);
    if (!exchange) throw this.#mismatch(request);
    const { provider, model, system, tools, options, messages, ...answer } = exchange;
    return this.comparer.bringUpToDate(answer, requestIn(exchange), request);
  }

  result(tool: string, args: unknown): ToolItem {
    const calls = this.recording.calls.filter((call) => call.tool === tool);
    const call = this.#take(calls, (each) => each.arguments, args);
    if (call) return this.comparer.bringUpToDate(call, call.arguments, args);
    throw this.#fault(`has no result left for ${tool} with ${JSON.stringify(args).slice(0, 200)}.`);
  }

  /** An item that is the same to the letter goes first, since requests may differ in nothing but an id or a date. */
  #take<Item extends Exchange | ToolItem>(
    items: readonly Item[],
    questionIn: (item: Item) => unknown,
    actual: unknown,
  ): Item | undefined {
    const fitting = items.filter((item) => this.#unplayed.has(item) && this.comparer.agree(questionIn(item), actual));
    const json = fitting.length > 1 && JSON.stringify(actual);
    const item = (json && fitting.find((each) => JSON.stringify(questionIn(each)) === json)) || fitting[0];
    if (item) this.#unplayed.delete(item);
    return item;
  }

  #mismatch(request: Request): SDKError {
    const compared = this.recording.exchanges.map((exchange) => ({
      exchange,
      differences: [...this.comparer.differences(requestIn(exchange), request)],
    }));
    const repeated = compared.findLast(({ differences }) => differences.length === 0);
    if (repeated) return this.#fault(`has this request as number ${repeated.exchange.request}, which has been played.`);
    const [closest] = compared
      .filter(({ exchange }) => this.#unplayed.has(exchange))
      .sort((one, other) => one.differences.length - other.differences.length);
    if (!closest?.differences[0]) return this.#fault('ends before this request. It may have been cut short.');
    return this.#fault(
      `differs from this request, in its request ${closest.exchange.request} ${describe(closest.differences[0])}`,
      '\n',
    );
  }

  #fault(problem: string, gap = ' '): SDKError {
    return fault('REPLAY_MISMATCH', `The recording ${this.path} ${problem}${gap}Delete it to record again.`);
  }
}

function requestIn({ provider, model, system, tools, options, messages }: Exchange): Request {
  return { provider, model, system, tools, options, messages };
}
