import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ImageRecord } from '../../sdk/agents/portable.js';
import { linkTo } from '../address.js';
import type { Server } from '../connection.js';
import { Runs } from '../runs/runs.js';
import { Empty, Pending, Problem } from '../shared/notices.js';
import { useAction, useLoaded } from '../shared/use-async.js';
import { AgentList, NEW } from './agent-list.js';
import { Chat } from './chat.js';
import { EditAgent } from './edit-agent.js';
import { NewAgent } from './new-agent.js';

/** The list of agents, beside the chat or the runs of one of them. */
export function AgentsView({ server, view, imageId }: { server: Server; view: string; imageId: string }): VNode {
  const { agentx, isOnline } = server;
  const list = useLoaded(
    () => (isOnline ? agentx.images.list().then(({ records }) => ({ records, readFor: imageId })) : undefined),
    [agentx, isOnline, imageId],
  );
  // Nothing announces the agents that other clients make.
  useEffect(() => {
    addEventListener('focus', list.reload);
    return () => removeEventListener('focus', list.reload);
  }, [list.reload]);
  if (!list.value)
    return (
      <main class="alone">
        <Pending of={list} />
      </main>
    );

  const images = list.value.records;
  const chosen = images.find((image) => image.imageId === imageId);
  const isAwaited = imageId !== '' && list.value.readFor !== imageId;
  const show = (id?: string): void => {
    location.hash = linkTo('agents', id);
  };

  function content(): VNode {
    if (imageId === NEW) return <NewAgent agentx={agentx} onCreated={show} />;
    if (chosen)
      return <Agent key={imageId} server={server} image={chosen} view={view} onEdited={list.reload} onDeleted={show} />;
    if (isAwaited) return <Pending of={list} />;
    if (images.length === 0)
      return (
        <Empty title="No agents yet">
          <p>An agent keeps its conversation, and works with the server's tools.</p>
          <a class="button primary" href={linkTo('agents', NEW)}>
            Create an agent
          </a>
        </Empty>
      );
    return (
      <Empty title="Choose an agent">
        <p>{view === 'runs' ? 'Its model calls and tool calls will show here.' : 'Its conversation will show here.'}</p>
      </Empty>
    );
  }

  return (
    <div class={chosen || isAwaited || imageId === NEW || images.length === 0 ? 'split shows-content' : 'split'}>
      <AgentList agentx={agentx} images={images} view={view} chosenId={imageId} />
      <main>{content()}</main>
    </div>
  );
}

function Agent({
  server,
  image,
  view,
  onEdited,
  onDeleted,
}: {
  server: Server;
  image: ImageRecord;
  view: string;
  onEdited(): void;
  onDeleted(): void;
}): VNode {
  const { agentx } = server;
  const { imageId, name, containerId } = image;
  const agent = useLoaded(() => agentx.agents.create({ imageId }), [agentx, imageId]);
  const [isEditing, setEditing] = useState(false);
  const deleting = useAction();
  const remove = (): void => {
    if (confirm(`Delete "${name}" and its conversation?`))
      deleting.run(() => agentx.images.delete(imageId).then(() => onDeleted()));
  };
  const Content = view === 'runs' ? Runs : Chat;
  const stopEditing = (): void => {
    setEditing(false);
    onEdited();
  };

  return (
    <>
      <header class="heading">
        <a class="back" href={linkTo(view)} aria-label="All agents">
          ←
        </a>
        <h1>{name}</h1>
        <span class="tag">{containerId}</span>
        <button type="button" class="plain-button" disabled={!server.isOnline} onClick={() => setEditing(true)}>
          Edit
        </button>
        <button type="button" class="plain-button" disabled={!server.isOnline} onClick={remove}>
          Delete
        </button>
      </header>
      <Problem message={deleting.problem} />
      {isEditing && <EditAgent agentx={agentx} image={image} onDone={stopEditing} />}
      {!isEditing && (agent.value ? <Content server={server} agentId={agent.value.agentId} /> : <Pending of={agent} />)}
    </>
  );
}
