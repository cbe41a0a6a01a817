import { CallOrder, type Entry, type ToolCall } from 'toolpack-runtime/plugin';

/** A conversation in which every call is followed by exactly one result, in call order, whatever is added to it. */
export class Transcript {
  entries: readonly Entry[];
  /** What the run has added. */
  readonly added: Entry[] = [];
  /** Only when resuming is it known that no other call has begun. */
  readonly begun?: Set<string>;
  readonly #order: CallOrder;
  /** A result from the history may stand behind an open call. It is not new when it takes its place. */
  readonly #given?: ReadonlySet<Entry>;

  /** With `resume`, the calls at the end of `history` stay open. */
  constructor(history: readonly Entry[], resume = false) {
    const from = validUpTo(history);
    const given = from === history.length ? [] : withUniqueIds(history).slice(from);
    if (resume) [this.begun, this.#given] = [new Set(), new Set(given.filter(({ role }) => role === 'tool'))];
    this.#order = new CallOrder((id) => this.begun?.has(id) ?? true);
    const mended = given.flatMap((entry) => this.#order.add(entry));
    this.entries = history.slice(0, from).concat(mended, resume ? [] : this.#order.interrupt());
  }

  get openCalls(): ToolCall[] {
    return this.#order.awaited;
  }

  /** Returns what became part of the conversation: nothing for a result that must wait for an earlier one. */
  add(entry: Entry): Entry[] {
    return this.#append(this.#order.add(entry));
  }

  /** Calls without a result were interrupted if the run failed, and are otherwise the caller's to answer. */
  close(hasFailed: boolean): Entry[] {
    return this.#append(hasFailed ? this.#order.interrupt() : this.#order.handOver());
  }

  #append(placed: Entry[]): Entry[] {
    if (placed.length === 0) return placed;
    this.entries = this.entries.concat(placed);
    const added = this.#given ? placed.filter((entry) => !this.#given?.has(entry)) : placed;
    this.added.push(...added);
    return added;
  }
}

/** How many entries at the start need no mending. Mostly all, and checking costs a fraction of mending. */
function validUpTo(history: readonly Entry[]): number {
  const used = new Set<string>();
  let at = 0;
  for (let entry = history[0]; entry && entry.role !== 'tool'; entry = history[at]) {
    let next = at + 1;
    for (const part of entry.role === 'assistant' ? entry.content : []) {
      if (part.type !== 'tool_call') continue;
      const result = history[next++];
      if (!part.id || used.has(part.id) || result?.role !== 'tool' || result.callId !== part.id) return at;
      used.add(part.id);
    }
    at = next;
  }
  return at;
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
