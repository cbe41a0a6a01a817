import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentX } from '../../sdk/agents/portable.js';
import { linkTo } from '../address.js';
import { ContainerField, Field, submitting, useFocus } from '../shared/forms.js';
import { Problem } from '../shared/notices.js';
import { useAction, useLoaded } from '../shared/use-async.js';

export function NewAgent({ agentx, onCreated }: { agentx: AgentX; onCreated(imageId: string): void }): VNode {
  const known = useLoaded(() => agentx.containers.list(), [agentx]).value?.containerIds ?? [];
  const [name, setName] = useState('');
  const [typed, setContainer] = useState<string>();
  const [systemPrompt, setSystemPrompt] = useState('');
  const container = typed ?? known[0] ?? 'default';
  const first = useFocus<HTMLInputElement>();
  const creating = useAction();

  async function create(): Promise<void> {
    const { record } = await agentx.images.create({
      containerId: container.trim(),
      name: name.trim() || undefined,
      systemPrompt: systemPrompt.trim() || undefined,
    });
    onCreated(record.imageId);
  }

  return (
    <div class="scroll">
      <form class="column form" onSubmit={submitting(() => creating.run(create))}>
        <h1>New agent</h1>
        <Field label="Name">
          {(control) => (
            <input
              {...control}
              ref={first}
              type="text"
              required
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          )}
        </Field>
        <ContainerField known={known} value={container} onChange={setContainer} />
        <Field label="System prompt" aside="optional">
          {(control) => (
            <textarea
              {...control}
              class="tall"
              value={systemPrompt}
              onInput={(event) => setSystemPrompt(event.currentTarget.value)}
            />
          )}
        </Field>
        <Problem message={creating.problem} />
        <footer>
          <button type="submit" class="primary">
            Create
          </button>
          <a class="button" href={linkTo('agents')}>
            Cancel
          </a>
        </footer>
      </form>
    </div>
  );
}
