import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Span, Timeline } from '../../sdk/agents/portable.js';
import type { Server } from '../connection.js';
import { counted, duration, moment, shortfallOf, tokens, troubleOf } from '../shared/format.js';
import { Empty, Pending } from '../shared/notices.js';
import { useLoaded } from '../shared/use-async.js';

const PAGE = 30;
const WAITS: Record<string, string> = {
  queue: 'for its turn',
  approval: 'for approval',
  retry: 'to try again',
  restart: 'for a restart',
};

export function Runs({ server: { agentx }, agentId }: { server: Server; agentId: string }): VNode {
  const [shown, setShown] = useState(PAGE);
  const record = useLoaded(() => agentx.sessions.getTimeline(agentId, shown + 1), [agentx, agentId, shown]);
  useLayoutEffect(
    () =>
      agentx.onAny(({ context, category, type }) => {
        const isNews = category === 'stream' ? type === 'message_start' : type !== 'tool_progress';
        if (isNews && context.agentId === agentId) record.reload();
      }),
    [agentx, agentId, record.reload],
  );
  if (!record.value) return <Pending of={record} />;

  const turns = record.value.toReversed();
  if (turns.length === 0)
    return (
      <Empty title="No runs yet">
        <p>Each message to this agent starts one. Its model calls, tool calls and waits will show here.</p>
      </Empty>
    );
  return (
    <div class="scroll">
      <div class="column wide">
        {turns.slice(0, shown).map((turn) => (
          <Run key={turn.turnId} turn={turn} />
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

function Run({ turn }: { turn: Timeline }): VNode {
  const { request, startedAt, spans, usage, error, status } = turn;
  const attempts = spans.filter(({ kind, purpose }) => kind === 'model' && purpose !== 'other');
  const isCounted = usage.inputTokens + usage.outputTokens > 0;
  const lacksSome = attempts.some((attempt) => !attempt.usage);
  const facts = [
    moment(startedAt),
    status ? took(turn.duration) : 'Not finished',
    counted(attempts.length, 'model call'),
    counted(spans.filter(({ kind }) => kind === 'tool').length, 'tool call'),
    isCounted ? `${lacksSome ? 'at least ' : ''}${tokens(usage)}` : lacksSome && 'tokens unknown',
    shortfallOf(turn),
  ];
  return (
    <article class="card run">
      <h2 class="gist">{request}</h2>
      <small>{facts.filter(Boolean).join(' · ')}</small>
      <ol>
        {spans.map((span, index) => (
          <Row key={index} span={span} turn={turn} />
        ))}
      </ol>
      {error && <p class="problem">{error}</p>}
    </article>
  );
}

function Row({ span, turn }: { span: Span; turn: Timeline }): VNode {
  const { kind, name, purpose = 'request', usage, detail } = span;
  const share = (ms: number): string => `${(100 * ms) / Math.max(turn.duration, 1)}%`;
  const trouble = troubleOf(span.ending, span.exitCode);
  const spent = usage ? tokens(usage) : kind === 'model' && (turn.status || span.ending) && 'tokens unknown';
  return (
    <li class={trouble ? 'span error' : `span ${kind}`} title={detail}>
      <span class="gist">
        <small>{purpose === 'request' ? kind : purpose}</small>{' '}
        <span class="name">{kind === 'wait' ? WAITS[name] : name}</span>
      </span>
      <span class="track">
        <span class="bar" style={{ left: share(span.startedAt - turn.startedAt), width: share(span.duration ?? 0) }} />
      </span>
      <small class="took">{span.duration === undefined ? turn.status && 'unknown' : took(span.duration)}</small>
      <small class="spent">{[trouble, spent].filter(Boolean).join(' · ')}</small>
    </li>
  );
}

/** The log's clock counts whole milliseconds. */
const took = (ms: number): string => duration(ms || 1);
