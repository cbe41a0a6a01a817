import type { VNode } from 'preact';
import type { Admin, Server } from '../connection.js';
import { useKept } from '../session.js';
import { ContainerField, Field, useContainer } from '../shared/forms.js';
import { Empty, Pending } from '../shared/notices.js';
import { useLoaded } from '../shared/use-async.js';
import { ToolForm } from './tool-form.js';

/** The tools are read again whenever `version` changes. */
export function Tools({ server, admin, version }: { server: Server; admin: Admin; version: string }): VNode {
  const { agentx, isOnline } = server;
  const loaded = useLoaded(() => (isOnline ? admin.request('admin.tools', {}) : undefined), [admin, isOnline, version]);
  const container = useContainer(agentx, 'tool');
  const [name, choose] = useKept('tool', '');
  if (!loaded.value) return <Pending of={loaded} />;

  const tools = loaded.value.tools.toSorted((a, b) => a.name.localeCompare(b.name));
  const tool = tools.find((each) => each.name === name);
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
        <Field
          label="Tool"
          hint="A call meets the same mode and policy as a model's would."
          value={tool?.name ?? ''}
          onChange={choose}
        >
          {(control) => (
            <select {...control}>
              <option value="">Choose one of {tools.length}</option>
              {tools.map((each) => (
                <option key={each.name} value={each.name}>
                  {each.name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <ContainerField {...container} />
      </div>
      {tool && <ToolForm key={name} server={server} admin={admin} tool={tool} container={container} />}
    </div>
  );
}
