import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentX, ImageRecord } from '../../sdk/agents/portable.js';
import { Field, submitting, useFocus } from '../shared/forms.js';
import { Problem } from '../shared/notices.js';
import { useAction } from '../shared/use-async.js';

export function EditAgent({ agentx, image, onDone }: { agentx: AgentX; image: ImageRecord; onDone(): void }): VNode {
  const [name, setName] = useState(image.name);
  const [systemPrompt, setSystemPrompt] = useState(image.systemPrompt ?? '');
  const first = useFocus<HTMLInputElement>();
  const saving = useAction();
  const save = (): Promise<void> =>
    agentx.images
      .update(image.imageId, { name: name.trim() || image.name, systemPrompt: systemPrompt.trim() })
      .then(onDone);

  return (
    <div class="scroll">
      <form class="column form" onSubmit={submitting(() => saving.run(save))}>
        <Field label="Name" value={name} onChange={setName}>
          {(control) => <input {...control} ref={first} type="text" required />}
        </Field>
        <Field
          label="System prompt"
          hint="It holds from the next turn."
          value={systemPrompt}
          onChange={setSystemPrompt}
        >
          {(control) => <textarea {...control} class="tall" />}
        </Field>
        <Problem message={saving.problem} />
        <footer>
          <button type="submit" class="primary">
            Save
          </button>
          <button type="button" onClick={onDone}>
            Cancel
          </button>
        </footer>
      </form>
    </div>
  );
}
