import type { VNode } from 'preact';
import type { WatchedPlugin } from '../../plugins/agents/shared/admin.js';
import type { Admin } from '../connection.js';
import { Problem } from '../shared/notices.js';
import { useAction } from '../shared/use-async.js';
import { needsOf } from './layout.js';

interface Props {
  readonly admin: Admin;
  readonly plugin: WatchedPlugin;
  readonly plugins: readonly WatchedPlugin[];
}

export function Details({ admin, plugin, plugins }: Props): VNode {
  const { name, version, description, source, origin, requires, taps, services, items } = plugin;
  const reloading = useAction();
  const facts: [string, readonly string[]][] = [
    ['version', [version]],
    ['source', [source]],
    ['listed in', [origin]],
    ['requires', Object.entries(requires).map(([other, range]) => (range === '*' ? other : `${other} ${range}`))],
    ['required by', plugins.filter((other) => needsOf(other).includes(name)).map((other) => other.name)],
    ['taps', taps.map(({ hook }) => hook)],
    ['services', services],
    ...Object.entries(items),
  ];
  return (
    <section class="card details" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <button type="button" onClick={() => reloading.run(() => admin.request('admin.reload', { name }))}>
          Reload
        </button>
      </header>
      {description && <p class="quiet">{description}</p>}
      <Problem message={reloading.problem} />
      <dl class="pairs">
        {facts
          .filter(([, values]) => values.length > 0)
          .map(([label, values]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{values.join(', ')}</dd>
            </div>
          ))}
      </dl>
    </section>
  );
}
