import type { ModelRequest, ReplyWriter, Run } from 'toolpack-runtime/plugin';
import { InvalidRequestError, userEntry } from 'toolpack-runtime/plugin';
import { mended } from './mending.js';
import { type Mends, newestMessage, type Suspect, suspectsIn, turnsOf } from './parts.js';

const MOST_CULPRITS = 32;
/** Once this many attachments, calls or pieces of reasoning are refused, it is their whole kind that is. */
const ENOUGH_OF_A_KIND = 3;

const SHORT_QUESTION = userEntry('This is a test of the connection. Answer only "OK".');
const ignore = (): void => {};
const NOBODY: ReplyWriter = {
  text: ignore,
  reasoning: ignore,
  seal: ignore,
  toolCall: () => ({ append: ignore, attach: ignore }),
};

/**
 * Finds refused parts, whatever the server's words, by sending half of the history, then half of the refused half, and so
 * on. The halves that are billed add up to at most about one history. It yields all that it has found after each find.
 */
export async function* search(request: ModelRequest, run: Run): AsyncGenerator<Mends, 'too long' | undefined> {
  const newest = newestMessage(request.entries);
  if (request.entries.every((entry) => entry === newest)) return undefined;
  const suspects = [...new Map(request.entries.flatMap(suspectsIn).map((suspect) => [suspect.key, suspect])).values()];
  const ofNewest = new Set(newest && suspectsIn(newest).map(({ key }) => key));
  const found = new Set<string>();

  const isRefused = (some: readonly Suspect[]): Promise<boolean> => probe(request, some, found, run);
  const culpritIn = async (some: readonly Suspect[]): Promise<Suspect | undefined> => {
    const [first] = some;
    if (some.length <= 1)
      return first?.call && !found.has(first.call.key) && (await isRefused([first.call])) ? first.call : first;
    // The newer half first, since the older one has mostly been accepted before.
    const middle = Math.floor(some.length / 2);
    for (const half of [some.slice(middle), some.slice(0, middle)]) if (await isRefused(half)) return culpritIn(half);
    return undefined;
  };

  try {
    for (let round = 0; round < MOST_CULPRITS; round++) {
      // Then it is the model, a setting or a tool that is refused.
      if (await isRefused([])) return undefined;
      const culprit = await culpritIn(suspects.filter(({ key }) => !found.has(key)));
      if (culprit && ofNewest.has(culprit.key)) return undefined;
      if (culprit) found.add(culprit.key);
      const alike = suspects
        .flatMap((one) => [one, one.call ?? one])
        .filter(({ kind }) => kind !== 'text' && kind === culprit?.kind);
      if (new Set(alike.map(({ key }) => key).filter((key) => found.has(key))).size >= ENOUGH_OF_A_KIND)
        for (const { key } of alike) found.add(key);
      yield found;
      // Each half is accepted and the whole has been refused again, so it is the size.
      if (!culprit) return 'too long';
    }
  } catch {
    // The server has failed in another way, and the first refusal says more about the cause.
    run.signal.throwIfAborted();
  }
  return undefined;
}

/** Whether the request is refused with only these parts of its history. */
async function probe(request: ModelRequest, some: readonly Suspect[], found: Mends, run: Run): Promise<boolean> {
  const kept = new Set(some.map(({ key }) => key));
  const isKept = ({ key, call }: Suspect): boolean => kept.has(key) || kept.has(call?.key ?? '');
  const turns = turnsOf(request.entries).filter((turn) => turn.flatMap(suspectsIn).some(isKept));
  // A call keeps its form, since a part may be refused only in that place.
  for (const { call } of turns.flat().flatMap(suspectsIn)) if (call && !found.has(call.key)) kept.add(call.key);
  // `ORDER` is not kept, so the turns that remain are made to alternate.
  const entries = mended([...turns.flat(), SHORT_QUESTION], (key) => !kept.has(key));
  const { signal, use } = run;
  try {
    const provider = await run.call('modelStream', use('models').provider(run, request.provider));
    const { usage } = await provider.stream({ ...request, entries }, NOBODY, { signal, use });
    if (usage) run.spend(usage);
    return false;
  } catch (error) {
    if (error instanceof InvalidRequestError) return true;
    throw error;
  }
}
