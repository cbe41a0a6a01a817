import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ChangeRecord, Overview } from '../../plugins/agents/shared/admin.js';
import { linkTo } from '../address.js';
import type { Admin, Server } from '../connection.js';
import { moment } from '../shared/format.js';
import { Pending } from '../shared/notices.js';
import type { Loaded } from '../shared/use-async.js';
import { Details } from './details.js';
import { Graph } from './graph.js';
import { Hooks } from './hooks.js';
import { Tools } from './tools.js';

const TABS = { graph: 'Dependencies', hooks: 'Hooks', tools: 'Tools' };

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
  const { plugins, changes } = overview.value;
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
          {tab === 'graph' && <Graph plugins={active} chosen={chosen} choose={choose} />}
          {tab === 'hooks' && <Hooks plugins={active} />}
          {tab === 'tools' && <Tools server={server} admin={admin} version={toolsVersion} />}
        </div>
      </main>
      <aside>
        {tab === 'graph' && chosen && <Details key={chosenName} admin={admin} plugin={chosen} plugins={active} />}
        <Changes changes={changes} />
      </aside>
    </div>
  );
}

function Changes({ changes }: { changes: readonly ChangeRecord[] }): VNode {
  return (
    <section class="changes" aria-label="Changes">
      <h2>Changes</h2>
      {changes.length === 0 && (
        <p class="quiet">
          Reloads and load errors show here as they happen. With <code>--watch</code>, saving a plugin reloads it.
        </p>
      )}
      <ol aria-live="polite">
        {changes.toReversed().map(({ id, timestamp, type, name, error }) => (
          <li key={id}>
            <header>
              <span class={error ? 'dot bad' : 'dot good'} />
              <span class="gist">
                <strong>{name ?? 'A change'}</strong> {type}
              </span>
              <small>{moment(timestamp)}</small>
            </header>
            {error && <pre class="problem">{`${error.code}\n${error.message}`}</pre>}
          </li>
        ))}
      </ol>
    </section>
  );
}
