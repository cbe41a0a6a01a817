import { callsOf, type Entry, interruptedResult, type ToolCall, type ToolEntry } from 'toolpack-runtime/plugin';

/** A conversation in which every call is followed by exactly one result, in call order, whatever is added to it. */
export class Transcript {
  entries: readonly Entry[];
  #open: ToolCall[] = [];
  readonly #early = new Map<string, ToolEntry>();

  constructor(history: readonly Entry[], isSound = false) {
    this.entries = isSound
      ? history
      : [...withUniqueIds(history).flatMap((entry) => this.#accept(entry)), ...this.#answerOpenCalls()];
  }

  /** Returns what became part of the conversation: nothing for a result that must wait for an earlier one. */
  add(entry: Entry): Entry[] {
    return this.#append(this.#accept(entry));
  }

  /** Reports every call that still has no result as interrupted. */
  interrupt(): Entry[] {
    return this.#append(this.#answerOpenCalls());
  }

  /** Stops waiting for the calls without a result, which are the caller's to answer, and adds the results behind them. */
  handOver(): Entry[] {
    this.#open = this.#open.filter(({ id }) => this.#early.has(id));
    return this.interrupt();
  }

  #append(added: Entry[]): Entry[] {
    if (added.length > 0) this.entries = this.entries.concat(added);
    return added;
  }

  #accept(entry: Entry): Entry[] {
    if (entry.role !== 'tool') {
      const added = [...this.#answerOpenCalls(), entry];
      this.#open = callsOf(entry);
      return added;
    }
    const isAwaited = this.#open.some(({ id }) => id === entry.callId) && !this.#early.has(entry.callId);
    if (isAwaited) this.#early.set(entry.callId, entry);
    const waiting = this.#open.findIndex(({ id }) => !this.#early.has(id));
    return this.#answerOpenCalls(waiting < 0 ? this.#open.length : waiting);
  }

  #answerOpenCalls(count: number = this.#open.length): ToolEntry[] {
    const results = this.#open.splice(0, count).map((call) => this.#early.get(call.id) ?? interruptedResult(call));
    for (const { callId } of results) this.#early.delete(callId);
    return results;
  }
}

/** Some servers call every call "call_0", or nothing, and others refuse a history like that. */
function withUniqueIds(history: readonly Entry[]): Entry[] {
  const used = new Set<string>();
  let unanswered: { given: string; id: string }[] = [];
  return history.map((entry, position): Entry => {
    if (entry.role === 'tool') {
      const index = unanswered.findIndex(({ given }) => given === entry.callId);
      const id = index < 0 ? entry.callId : unanswered.splice(index, 1)[0]?.id;
      return id === entry.callId ? entry : { ...entry, callId: id ?? '' };
    }
    if (entry.role !== 'assistant') return entry;
    unanswered = [];
    const content = entry.content.map((part, index) => {
      if (part.type !== 'tool_call') return part;
      // Made from the position, so that the same history always gives the same request.
      const id = part.id && !used.has(part.id) ? part.id : `call_${position}_${index}_renamed`;
      used.add(id);
      unanswered.push({ given: part.id, id });
      return id === part.id ? part : { ...part, id };
    });
    return unanswered.every(({ given, id }) => given === id) ? entry : { ...entry, content };
  });
}
