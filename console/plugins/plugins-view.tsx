import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Overview } from '../../plugins/agents/shared/admin.js';
import { linkTo } from '../address.js';
import type { Admin, Server } from '../connection.js';
import { Pending } from '../shared/notices.js';
import type { Loaded } from '../shared/use-async.js';
import { Changes, Failures } from './changes.js';
import { Details } from './details.js';
import { Graph } from './graph.js';
import { Hooks } from './hooks.js';
import { Tools } from './tools.js';

/** The last is for a narrow screen, which has no room for it at the side. */
const TABS = { graph: 'Dependencies', hooks: 'Hooks', tools: 'Tools', changes: 'Changes' };

interface Props {
  readonly server: Server;
  readonly admin: Admin;
  readonly overview: Loaded<Overview>;
  readonly tab: string;
}

export function PluginsView({ server, admin, overview, tab: wanted }: Props): VNode {
  const [chosenName, choose] = useState<string>();
  if (!overview.value)
    return (
      <main class="alone">
        <Pending of={overview} />
      </main>
    );
  const { plugins, failures, changes } = overview.value;
  const active = plugins.filter(({ state }) => state === 'active');
  const tab = Object.hasOwn(TABS, wanted) ? wanted : 'graph';
  const chosen = active.find(({ name }) => name === chosenName);
  // An MCP server changes its tools without any plugin being reloaded.
  const toolsVersion = [changes.at(-1)?.timestamp, ...active.flatMap(({ items }) => items.tools ?? [])].join();

  return (
    <div class="plugins">
      <main>
        <nav class="heading tabs" aria-label="Plugins">
          {Object.entries(TABS).map(([name, label]) => (
            <a key={name} href={linkTo('plugins', name)} aria-current={name === tab ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <div key={tab} class="scroll">
          <Failures failures={failures} />
          {tab === 'graph' && (
            <Graph plugins={active} failed={failures.map(({ name }) => name)} chosen={chosen} choose={choose} />
          )}
          {tab === 'hooks' && <Hooks plugins={active} />}
          {tab === 'tools' && <Tools server={server} admin={admin} version={toolsVersion} />}
          {tab === 'changes' && (
            <div class="column">
              <Changes changes={changes} />
            </div>
          )}
        </div>
      </main>
      <aside>
        {tab === 'graph' && chosen && <Details key={chosenName} admin={admin} plugin={chosen} plugins={active} />}
        {tab !== 'changes' && <Changes changes={changes} />}
      </aside>
    </div>
  );
}
