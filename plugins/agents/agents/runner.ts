import { type Kernel, type Logger, messageOf, type Run, type RunOptions, type Session } from 'toolpack-runtime/plugin';
import { notFound } from '../shared/errors.js';
import type { AgentIds } from '../shared/records.js';
import type { Attempt } from '../shared/rpc.js';
import type { SessionStore } from '../shared/store.js';
import type { OpenTurn } from './conversation.js';
import type { Resident, Residents } from './resident.js';
import { Scribe } from './scribe.js';
import type { Config } from './settings.js';
import { mcpServersOf, workspaceOf } from './surroundings.js';
import { Turn } from './turn.js';

export interface Parts {
  readonly kernel: Kernel;
  readonly store: SessionStore;
  readonly residents: Residents;
  readonly config: Config;
  readonly log: Logger;
}

/** Where a session keeps its running turn, for the taps to find whichever version of this plugin they are from. */
const slotOf = (session: Session): { turn?: Turn } => session.state('agents.turn', () => ({}));

export const turnOf = (run: Run): Turn | undefined => slotOf(run.session).turn;

export function runTurn(parts: Parts, agent: AgentIds, turnId: string, { signal, rank }: Attempt): Promise<void> {
  const { kernel, store, residents, log } = parts;
  const { sessionId } = agent;
  return residents.use(sessionId, async (resident) => {
    if (!(await resident.read()).open.has(turnId)) return;
    const writer = await store.claim(sessionId, rank);
    // Only now is it certain that no earlier writer adds to the log.
    const conversation = await resident.read();
    if (!conversation.open.has(turnId)) return;
    const scribe = new Scribe(store, agent, writer, conversation);

    for (const state of [...conversation.open.values()]) {
      const turn = new Turn(resident, scribe, state);
      if (state.turnId !== turnId && !kernel.use('dispatcher').isLive(sessionId, state.turnId)) turn.abandon();
      else {
        const heed = (): void => void turn.heedClients().catch((error: unknown) => log.warn(messageOf(error)));
        const stopWatching = store.watch(sessionId, heed);
        const start = (options: RunOptions): Promise<void> => startRun(parts, agent, resident, turn, state, options);
        await turn.run(start, signal).finally(stopWatching);
      }
      if (state.turnId === turnId) return;
    }
  });
}

async function startRun(
  { kernel, store, config }: Parts,
  agent: AgentIds,
  resident: Resident,
  turn: Turn,
  { context, turnId }: OpenTurn,
  options: RunOptions,
): Promise<void> {
  const [image] = await store.images({ imageId: agent.imageId });
  if (!image) throw notFound('image', agent.imageId);
  const runs = kernel.use('runs');
  resident.session ??= runs.openSession({
    id: agent.sessionId,
    workspaceRoot: await workspaceOf(agent.containerId, runs.workspaceRoot, config),
  });

  const { session } = resident;
  const { systemPrompt: system, mcpServers } = image.record;
  const settings = { agent, turnId, system, mcpServers: mcpServersOf(mcpServers, config) };
  slotOf(session).turn = turn;
  try {
    await runs.start(withContext(session, context), { ...options, settings });
  } finally {
    slotOf(session).turn = undefined;
  }
}

/** The context is that of the client which sent the message, while all else outlives the turn. */
function withContext(session: Session, context: Session['context']): Session {
  const { id, workspaceRoot } = session;
  return { id, workspaceRoot, context, state: session.state.bind(session), close: session.close.bind(session) };
}
