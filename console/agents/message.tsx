import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Block, Conversation, ToolBlock } from '../../sdk/agents/portable.js';
import { asText, troubleOf } from '../shared/format.js';
import { Markdown, Picture } from '../shared/markdown.js';
import { Mark } from '../shared/notices.js';
import { Arguments } from '../shared/question.js';

const GIST_CHARS = 200;

export function Message({ message }: { message: Conversation }): VNode {
  return useMemo(() => {
    if (message.role === 'error') return <p class="problem">{message.message}</p>;
    const isTyped = message.role === 'user';
    return (
      <article class={message.role} aria-label={isTyped ? 'You' : 'Agent'}>
        {message.blocks.map((block) => blockOf(block, isTyped))}
      </article>
    );
  }, [message]);
}

function blockOf(block: Block, isTyped: boolean): VNode {
  if (block.type === 'tool') return <ToolCall call={block} />;
  if (block.type === 'image') return <Picture url={block.url} alt={block.alt} />;
  return isTyped ? <p class="plain">{block.content}</p> : <Markdown text={block.content} />;
}

/** Without its duration, which includes any wait for approval. The timeline of runs shows it, and says so. */
function ToolCall({ call }: { call: ToolBlock }): VNode {
  const [isOpen, setOpen] = useState(false);
  const [first = ''] = Object.values(call.toolInput);
  const trouble = troubleOf(call.failure, call.exitCode);
  const didNotEnd = call.failure === 'denied' || call.failure === 'aborted';
  return (
    <details class="card call" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Mark status={didNotEnd ? 'skipped' : trouble ? 'error' : call.status} label={trouble} />
        <span class="name">{call.toolName}</span>
        <span class="gist">{asText(first).slice(0, GIST_CHARS)}</span>
        {trouble && <small>{trouble}</small>}
      </summary>
      {isOpen && <Arguments input={call.toolInput} />}
      {isOpen &&
        call.innerCalls?.map(({ name, gist, isError, exitCode }) => (
          <p class="inner">
            <Mark status={isError || exitCode ? 'error' : 'completed'} />
            <span class="name">{name}</span>
            <span class="gist">{gist}</span>
          </p>
        ))}
      {isOpen && call.toolResult !== undefined && <pre class="result">{call.toolResult}</pre>}
    </details>
  );
}
