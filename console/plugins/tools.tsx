import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Admin, Server } from '../connection.js';
import { ContainerField, Field } from '../shared/forms.js';
import { Empty, Pending } from '../shared/notices.js';
import { useLoaded } from '../shared/use-async.js';
import { ToolForm } from './tool-form.js';

/** The tools are read again whenever `version` changes. */
export function Tools({ server, admin, version }: { server: Server; admin: Admin; version: string }): VNode {
  const { agentx, isOnline } = server;
  const loaded = useLoaded(() => (isOnline ? admin.request('admin.tools', {}) : undefined), [admin, isOnline, version]);
  const known = useLoaded(() => agentx.containers.list(), [agentx]).value?.containerIds ?? [];
  const [name, choose] = useState('');
  const [typed, setContainer] = useState<string>();
  if (!loaded.value) return <Pending of={loaded} />;

  const tools = loaded.value.tools.toSorted((a, b) => a.name.localeCompare(b.name));
  const tool = tools.find((each) => each.name === name);
  const container = typed ?? known[0] ?? 'default';
  if (tools.length === 0)
    return (
      <Empty title="No tools are loaded">
        <p>
          Set <code>"tools": true</code> in the config, or load a plugin that adds some.
        </p>
      </Empty>
    );
  return (
    <div class="column">
      <div class="two">
        <Field label="Tool" hint="A call meets the same mode and policy as a model's would.">
          {(control) => (
            <select {...control} value={tool?.name ?? ''} onInput={(event) => choose(event.currentTarget.value)}>
              <option value="">Choose one of {tools.length}</option>
              {tools.map((each) => (
                <option key={each.name} value={each.name}>
                  {each.name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <ContainerField known={known} value={container} onChange={setContainer} />
      </div>
      {tool && <ToolForm key={name} server={server} admin={admin} tool={tool} containerId={container.trim()} />}
    </div>
  );
}
