import pLimit from 'p-limit';
import { AbortError, fault, isRecord, type PluginControl, type Undone } from 'toolpack-runtime/plugin';
import { notFound } from '../../plugins/agents/shared/errors.js';
import type { AgentEvent } from '../../plugins/agents/shared/events.js';
import { readMessages } from '../../plugins/agents/shared/paging.js';
import type { AgentIds, AgentMessage } from '../../plugins/agents/shared/records.js';
import type { ParamsOf, RpcName } from '../../plugins/agents/shared/rpc.js';
import type { Bus } from './bus.js';
import { type Link, resolved } from './link.js';
import { Presentation, type Source } from './presentation.js';
import type { AgentX, AgentXConfig, Reply, SendOptions } from './types.js';

/** Unlike `randomUUID`, this works in a page that is not served over HTTPS. */
const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** A file's data may be bytes, which JSON cannot hold. */
function withBase64(part: unknown): unknown {
  if (!isRecord(part) || !isRecord(part.file) || !ArrayBuffer.isView(part.file.data)) return part;
  const bytes = part.file.data as Uint8Array;
  let binary = '';
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return { ...part, file: { ...part.file, data: btoa(binary) } };
}

function refuseRemotely(): never {
  throw fault('USAGE', 'A client cannot reach a server\'s plugins. Use the "plugins" of what createServer returns.');
}

const REMOTE_PLUGINS: PluginControl = {
  list: refuseRemotely,
  load: async () => refuseRemotely(),
  reload: async () => refuseRemotely(),
  unload: async () => refuseRemotely(),
};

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
    { declineApprovals }: SendOptions = {},
    purpose?: Pick<ParamsOf<'message.send'>, 'compact' | 'intent'>,
  ): { messageId: string; ended: Reply<'message.send'> } {
    const messageId = `msg_${randomId()}`;
    const sent = Array.isArray(content) ? content.map(withBase64) : content;
    const posted = inOrder(async () => {
      link.useContext(await resolved(config.context));
      if (!followed.has(agentId)) await follow(agentId);
      return { ended: call('message.send', { agentId, content: sent, messageId, declineApprovals, ...purpose }) };
    });
    return { messageId, ended: posted.then(({ ended }) => ended) };
  }

  async function restore(agentId: string, intent: 'undo' | 'redo'): Promise<Undone> {
    const { undone } = await send(agentId, `/${intent}`, {}, { intent }).ended;
    if (!undone) throw new AbortError();
    return undone;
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
    plugins: link.plugins ?? REMOTE_PLUGINS,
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
      activity: async (containerId) => (await link.request('image.activity', { containerId })).activity,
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
      send: (agentId, content, options) => send(agentId, content, options).ended,
      compact: (agentId, hint = '') => send(agentId, `/compact ${hint}`.trim(), {}, { compact: hint }).ended,
      steer: (agentId, content) => send(agentId, content, {}, { intent: 'steer' }).ended,
      retry: (agentId) => send(agentId, 'Try again.', {}, { intent: 'retry' }).ended,
      undo: (agentId) => restore(agentId, 'undo'),
      redo: (agentId) => restore(agentId, 'redo'),
      diff: async (agentId) => (await link.request('image.diff', { imageId: (await follow(agentId)).imageId })).diff,
      interrupt,
      getMessages: async (agentId) => messagesOf(await follow(agentId)),
      getTurns: async (agentId) =>
        (await link.request('image.turns', { imageId: (await follow(agentId)).imageId })).turns,
      getTimeline: async (agentId, last) =>
        (await link.request('image.timeline', { imageId: (await follow(agentId)).imageId, last })).turns,
    },
    approvals: {
      list: async (agentId) => (await link.request('agent.snapshot', { agentId })).approvals,
      async answer(agentId, approvalId, approved, reason) {
        // A turn that goes on after a restart needs the context's live fields again. A server gets none from a client.
        const posted = await inOrder(async () => {
          if (config.serverUrl === undefined) link.useContext(await resolved(config.context).catch(() => ({})));
          return { answered: call('approval.answer', { agentId, approvalId, approved, reason }) };
        });
        return posted.answered;
      },
    },
    presentations: {
      async create(agentId, options = {}) {
        const agent = await follow(agentId);
        const source: Source = {
          listen: (handler) =>
            bus.onAny((event: AgentEvent) => event.context.sessionId === agent.sessionId && handler(event)),
          snapshot: () => link.request('agent.snapshot', { agentId }),
          messages: () => messagesOf(agent),
          send: (content, sendOptions) => send(agentId, content, sendOptions),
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
