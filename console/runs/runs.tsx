import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Server } from '../connection.js';
import { counted, duration, moment, shortfallOf, tokens } from '../shared/format.js';
import { Empty, Pending } from '../shared/notices.js';
import { useRecord } from '../shared/use-record.js';
import { startOf, type Turn, turnsOf } from './timeline.js';

const PAGE = 30;

export function Runs({ server: { agentx }, agentId }: { server: Server; agentId: string }): VNode {
  const record = useRecord(agentx, agentId);
  const [shown, setShown] = useState(PAGE);
  if (!record.value) return <Pending of={record} />;

  const turns = turnsOf(record.value.messages, record.value.turns);
  if (turns.length === 0)
    return (
      <Empty title="No runs yet">
        <p>Each message to this agent starts one. Its model calls and tool calls will show here.</p>
      </Empty>
    );
  return (
    <div class="scroll">
      <div class="column wide">
        <small>
          A tool call's time includes any wait for approval. A run's tokens include planning, compaction and sub-agents.
        </small>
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

function Timeline({ turn: { request, start, end, spans, usage, failure, summary } }: { turn: Turn }): VNode {
  const share = (ms: number): string => `${(100 * ms) / Math.max(end - start, 1)}%`;
  const toolCalls = spans.filter(({ kind }) => kind === 'tool').length;
  const facts = [
    moment(start),
    duration(end - start),
    counted(spans.length - toolCalls, 'model call'),
    counted(toolCalls, 'tool call'),
    tokens(usage),
    shortfallOf(summary),
  ];
  return (
    <article class="card run">
      <h2 class="gist">{request}</h2>
      <small>{facts.filter(Boolean).join(' · ')}</small>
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
