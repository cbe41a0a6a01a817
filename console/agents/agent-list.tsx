import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { AgentX, ImageRecord } from '../../sdk/agents/portable.js';
import { linkTo } from '../address.js';
import { useLoaded } from '../shared/use-async.js';

export const NEW = 'new';
/** Fewer are quicker to read than to search. */
const FEWEST_TO_SEARCH = 6;

interface Props {
  readonly agentx: AgentX;
  readonly images: readonly ImageRecord[];
  readonly view: string;
  readonly chosenId: string;
}

/** The most recently active first. */
export function AgentList({ agentx, images, view, chosenId }: Props): VNode {
  const [query, setQuery] = useState('');
  const { value: activity = {}, reload } = useLoaded(() => agentx.images.activity(), [agentx, images]);
  useLayoutEffect(
    () => agentx.onAny(({ type }) => (type === 'turn_response' || type.startsWith('approval_')) && reload()),
    [agentx, reload],
  );
  const words = query.toLowerCase().split(' ');
  const activeAt = ({ imageId, createdAt }: ImageRecord): number => activity[imageId]?.at ?? createdAt;
  const shown = images
    .filter(({ name, containerId }) => words.every((word) => `${name} ${containerId}`.toLowerCase().includes(word)))
    .toSorted((a, b) => activeAt(b) - activeAt(a));

  return (
    <nav class="side" aria-label="Agents">
      <a class="button" href={linkTo('agents', NEW)}>
        New agent
      </a>
      {(query || images.length >= FEWEST_TO_SEARCH) && (
        <input
          type="search"
          aria-label="Search agents"
          placeholder="Search"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      )}
      {shown.map(({ imageId, name, containerId }) => (
        <a
          key={imageId}
          class="row"
          href={linkTo(view, imageId)}
          aria-current={imageId === chosenId ? 'page' : undefined}
        >
          <span>{name}</span>
          <small>
            {containerId} {(activity[imageId]?.waitsUntil ?? 0) > Date.now() && <b class="asks">Waits for you</b>}
          </small>
        </a>
      ))}
      {query && shown.length === 0 && <small>No agent matches.</small>}
    </nav>
  );
}
