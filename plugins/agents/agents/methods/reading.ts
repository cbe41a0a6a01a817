import { setImmediate as nextTurn } from 'node:timers/promises';
import { notFound } from '../../shared/errors.js';
import type { Cursor } from '../../shared/events.js';
import type { AgentIds, AgentMessage } from '../../shared/records.js';
import { type Conversation, firstMessageOf, type MessageRecord } from '../conversation.js';
import { idsOf } from '../granted-store.js';
import { toMessage } from '../messages.js';
import { interruptedPlan } from '../plans.js';
import type { Call, Handlers } from './handlers.js';
import { liveAmong } from './parked.js';

const PAGE_CHARS = 4_000_000;
/** Other work goes on after this many messages. */
const BREAK_EVERY = 250;
/** More sessions than this are picked from one list of the client's images. */
const MOST_LOOKUPS = 20;
/** A feed in a database answers these with one statement. */
const FOLLOWED_TOGETHER = 100;

export const readingMethods = {
  async 'image.messages'({ imageId, offset = 0 }, call) {
    const { sessionId } = (await call.granted.image(imageId)).record;
    const conversation = await call.cache.readWhole(sessionId);
    const { leftBehind, waiting } = unfinishedTurnsOf(conversation, sessionId, call);
    const rest = [...conversation.messages, ...leftBehind, ...waiting].slice(offset);
    const messages: AgentMessage[] = [];
    let chars = 0;
    for (const message of rest) {
      if (chars > PAGE_CHARS) return { imageId, messages, next: offset + messages.length };
      if (messages.length % BREAK_EVERY === BREAK_EVERY - 1) await nextTurn();
      messages.push(toMessage(message));
      chars += JSON.stringify(messages.at(-1)).length;
    }
    return { imageId, messages };
  },

  async 'image.turns'({ imageId }, { granted, cache }) {
    const { sessionId } = (await granted.image(imageId)).record;
    const { ends } = await cache.readWhole(sessionId);
    return {
      turns: [...ends].map(([turnId, { status, usage, limitReached, shortfall }]) => ({
        turnId,
        status,
        usage,
        limitReached,
        shortfall,
      })),
    };
  },

  async 'agent.snapshot'({ agentId }, call) {
    const { feed } = call.store;
    const { sessionId } = await call.granted.agent(agentId);
    const conversation = await call.cache.read(sessionId);
    const { leftBehind, isBusy } = unfinishedTurnsOf(conversation, sessionId, call);
    const count = conversation.count + leftBehind.length;
    const approvals = isBusy ? conversation.approvals : [];
    const plan = !isBusy && conversation.open.size > 0 ? interruptedPlan(conversation.plan) : conversation.plan;
    return { count, isBusy, approvals, plan, feed: feed.id, ...(await feed.since(sessionId, count)) };
  },

  async 'session.follow'({ cursors: wanted }, { granted, connection }) {
    const cursors: Record<string, Cursor> = {};
    const sessionIds = Object.keys(wanted);
    const filters = sessionIds.length > MOST_LOOKUPS ? [{}] : sessionIds.map((sessionId) => ({ sessionId }));
    const images = (await Promise.all(filters.map((filter) => granted.images(filter)))).flat();
    const agents = images.map(idsOf).filter(({ sessionId }) => Object.hasOwn(wanted, sessionId));
    const follow = async (agent: AgentIds): Promise<void> => {
      cursors[agent.sessionId] = await connection.follow(agent, wanted[agent.sessionId]);
    };
    while (agents.length > 0) await Promise.all(agents.splice(0, FOLLOWED_TOGETHER).map(follow));
    return { cursors };
  },

  ping: async () => ({}),

  async subscribe({ topic }, { granted, connection }) {
    const [image] = await granted.images({ sessionId: topic });
    if (!image) throw notFound('session', topic);
    return connection.follow(idsOf(image));
  },

  async unsubscribe({ topic }, { connection }) {
    connection.unfollow(topic);
    return {};
  },
} satisfies Partial<Handlers>;

interface UnfinishedTurns {
  /** What the turns that a crash left behind will add, whether they are carried on or abandoned. */
  readonly leftBehind: readonly MessageRecord[];
  /** The messages whose turns are still to come. */
  readonly waiting: readonly MessageRecord[];
  readonly isBusy: boolean;
}

function unfinishedTurnsOf(conversation: Conversation, sessionId: string, call: Call): UnfinishedTurns {
  const turns = [...conversation.open.values()];
  const live = liveAmong(conversation, sessionId, call);
  const fork = conversation.fork();
  const leftBehind = turns
    .filter((turn) => turn.starts > 0 && !live.includes(turn.turnId))
    .flatMap(({ turnId, at }) => fork.add({ type: 'started', turnId, at }));
  const waiting = turns.filter(({ starts }) => starts === 0).map(firstMessageOf);
  return { leftBehind, waiting, isBusy: live.length > 0 };
}
