import pLimit from 'p-limit';
import { notFound } from '../../plugins/agents/shared/errors.js';
import type { AgentEvent } from '../../plugins/agents/shared/events.js';
import { readMessages } from '../../plugins/agents/shared/paging.js';
import type { AgentIds, AgentMessage } from '../../plugins/agents/shared/records.js';
import type { ParamsOf, RpcName } from '../../plugins/agents/shared/rpc.js';
import type { Bus } from './bus.js';
import { type Link, resolved } from './link.js';
import { Presentation, type Source } from './presentation.js';
import type { AgentX, AgentXConfig, Reply } from './types.js';

/** Unlike `randomUUID`, this works in a page that is not served over HTTPS. */
const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** The AgentX API, the same over either link. */
export function createClient(link: Link, bus: Bus, config: AgentXConfig): AgentX {
  /** Spares a message the look-up. Nothing more is kept, since another client may give the id to another image. */
  const followed = new Set<string>();
  // A message has steps before it is posted, and neither the next one nor an interrupt may overtake it.
  const inOrder = pLimit(1);

  async function call<Name extends RpcName>(method: Name, params: ParamsOf<Name>): Reply<Name> {
    const result = await link.request(method, params);
    if ('__subscriptions' in result) await link.follow(result.__subscriptions as string[]);
    return { ...result, requestId: '' };
  }

  async function follow(agentId: string): Promise<AgentIds> {
    const { agent } = await link.request('agent.get', { agentId });
    if (!agent) throw notFound('agent', agentId);
    await link.follow([agent.sessionId]);
    followed.add(agentId);
    return agent;
  }

  function send(
    agentId: string,
    content: string | readonly unknown[],
  ): { messageId: string; ended: Reply<'message.send'> } {
    const messageId = `msg_${randomId()}`;
    const posted = inOrder(async () => {
      link.useContext(await resolved(config.context));
      if (!followed.has(agentId)) await follow(agentId);
      return { ended: call('message.send', { agentId, content, messageId }) };
    });
    return { messageId, ended: posted.then(({ ended }) => ended) };
  }

  async function interrupt(agentId: string): Reply<'agent.interrupt'> {
    return (await inOrder(() => ({ stopped: call('agent.interrupt', { agentId }) }))).stopped;
  }

  const messagesOf = ({ imageId }: AgentIds): Promise<AgentMessage[]> =>
    readMessages((offset) => link.request('image.messages', { imageId, offset }));

  return {
    get connected() {
      return link.connected;
    },
    events: bus,
    on: bus.on,
    onAny: bus.onAny,
    containers: {
      create: (containerId) => call('container.create', { containerId }),
      get: (containerId) => call('container.get', { containerId }),
      list: () => call('container.list', {}),
    },
    images: {
      create: (params) => call('image.create', { ...params, imageId: `img_${randomId()}` }),
      get: (imageId) => call('image.get', { imageId }),
      list: (containerId) => call('image.list', { containerId }),
      update: (imageId, updates) => call('image.update', { imageId, updates }),
      delete: (imageId) => call('image.delete', { imageId }),
    },
    agents: {
      async create(params) {
        const agent = await call('image.run', params);
        await link.follow([agent.sessionId]);
        followed.add(agent.agentId);
        return agent;
      },
      get: (agentId) => call('agent.get', { agentId }),
      list: (containerId) => call('agent.list', { containerId }),
      destroy: (agentId) => call('agent.destroy', { agentId }).finally(() => followed.delete(agentId)),
    },
    sessions: {
      send: (agentId, content) => send(agentId, content).ended,
      interrupt,
      getMessages: async (agentId) => messagesOf(await follow(agentId)),
      getTurns: async (agentId) =>
        (await link.request('image.turns', { imageId: (await follow(agentId)).imageId })).turns,
    },
    approvals: {
      list: async (agentId) => (await link.request('agent.snapshot', { agentId })).approvals,
      answer: (agentId, approvalId, approved, reason) =>
        call('approval.answer', { agentId, approvalId, approved, reason }),
    },
    presentations: {
      async create(agentId, options = {}) {
        const agent = await follow(agentId);
        const source: Source = {
          listen: (handler) =>
            bus.onAny((event: AgentEvent) => event.context.sessionId === agent.sessionId && handler(event)),
          snapshot: () => link.request('agent.snapshot', { agentId }),
          messages: () => messagesOf(agent),
          send: (content) => send(agentId, content),
          interrupt: () => interrupt(agentId),
        };
        return Presentation.open(source, options);
      },
    },
    subscribe: (sessionId) => void link.follow([sessionId]).catch(() => {}),
    disconnect: () => link.close(),
    dispose: () => link.close().finally(() => bus.clear()),
  };
}
