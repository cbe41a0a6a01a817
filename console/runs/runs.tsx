import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { AgentMessage } from '../../sdk/agents/portable.js';
import type { Server } from '../connection.js';
import { counted, duration, moment, tokens } from '../shared/format.js';
import { Empty, Pending } from '../shared/notices.js';
import { useLoaded } from '../shared/use-async.js';
import { startOf, type Turn, turnsOf } from './timeline.js';

const PAGE = 30;

export function Runs({ server: { agentx }, agentId }: { server: Server; agentId: string }): VNode {
  const stored = useLoaded(() => agentx.sessions.getMessages(agentId), [agentx, agentId]);
  const [heard, setHeard] = useState<readonly AgentMessage[]>([]);
  const [shown, setShown] = useState(PAGE);
  useLayoutEffect(
    () =>
      agentx.onAny(({ type, category, context, data }) => {
        if (context.agentId !== agentId) return;
        if (type === 'resync') stored.reload();
        else if (category === 'message') setHeard((earlier) => [...earlier, data as AgentMessage]);
      }),
    [agentx, agentId, stored.reload],
  );
  if (!stored.value) return <Pending of={stored} />;

  const turns = turnsOf(new Map([...stored.value, ...heard].map((message) => [message.id, message])).values());
  if (turns.length === 0)
    return (
      <Empty title="No runs yet">
        <p>Each message to this agent starts one. Its model calls and tool calls will show here.</p>
      </Empty>
    );
  return (
    <div class="scroll">
      <div class="column wide">
        {turns.slice(0, shown).map((turn) => (
          <Timeline key={turn.id} turn={turn} />
        ))}
        {turns.length > shown && (
          <button type="button" onClick={() => setShown(shown + PAGE)}>
            Show earlier runs
          </button>
        )}
      </div>
    </div>
  );
}

function Timeline({ turn: { request, start, end, spans, usage, failure } }: { turn: Turn }): VNode {
  const share = (ms: number): string => `${(100 * ms) / Math.max(end - start, 1)}%`;
  const toolCalls = spans.filter(({ kind }) => kind === 'tool').length;
  const facts = [
    moment(start),
    duration(end - start),
    counted(spans.length - toolCalls, 'model call'),
    counted(toolCalls, 'tool call'),
    tokens(usage),
  ];
  return (
    <article class="card run">
      <h2 class="gist">{request}</h2>
      <small>{facts.join(' · ')}</small>
      <ol>
        {spans.map((span) => (
          <li key={span.id} class={span.isError ? 'span error' : `span ${span.kind}`}>
            <span class="gist">
              <small>{span.kind}</small> <span class="name">{span.label}</span>
            </span>
            <span class="track">
              <span class="bar" style={{ left: share(startOf(span) - start), width: share(span.duration ?? 0) }} />
            </span>
            <small class="took">{span.duration === undefined ? '–' : duration(span.duration)}</small>
            <small class="spent">{span.isError ? 'failed' : span.usage && tokens(span.usage)}</small>
          </li>
        ))}
      </ol>
      {failure && <p class="problem">{failure}</p>}
    </article>
  );
}
