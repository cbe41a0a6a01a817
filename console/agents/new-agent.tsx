import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentX } from '../../sdk/agents/portable.js';
import { linkTo } from '../address.js';
import { ContainerField, containerIdOf, Field, submitting, useContainer, useFocus } from '../shared/forms.js';
import { Problem } from '../shared/notices.js';
import { useAction } from '../shared/use-async.js';

export function NewAgent({ agentx, onCreated }: { agentx: AgentX; onCreated(imageId: string): void }): VNode {
  const [name, setName] = useState('');
  const [systemPrompt, setSystemPrompt] = useState('');
  const container = useContainer(agentx, 'new agent');
  const first = useFocus<HTMLInputElement>();
  const creating = useAction();

  async function create(): Promise<void> {
    const { record } = await agentx.images.create({
      containerId: containerIdOf(container),
      name: name.trim() || undefined,
      systemPrompt: systemPrompt.trim() || undefined,
    });
    onCreated(record.imageId);
  }

  return (
    <div class="scroll">
      <form class="column form" onSubmit={submitting(() => creating.run(create))}>
        <h1>New agent</h1>
        <Field label="Name" value={name} onChange={setName}>
          {(control) => <input {...control} ref={first} type="text" required />}
        </Field>
        <ContainerField {...container} />
        <Field label="System prompt" aside="optional" value={systemPrompt} onChange={setSystemPrompt}>
          {(control) => <textarea {...control} class="tall" />}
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
