import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { WatchedPlugin } from '../../schemas/agents/admin.js';
import type { Admin } from '../connection.js';
import { Problem } from '../shared/notices.js';
import { useAction } from '../shared/use-async.js';
import { layOut, lineBetween, NODE, needsOf, type Place } from './layout.js';

const px = (length: number): string => `${length}px`;

export function Graph({ admin, plugins }: { admin: Admin; plugins: readonly WatchedPlugin[] }): VNode {
  const [name, choose] = useState<string>();
  const chosen = plugins.find((plugin) => plugin.name === name);
  const { places, width, height } = layOut(plugins);
  const edges = plugins.flatMap((plugin) => needsOf(plugin).map((from) => ({ from, to: plugin.name })));

  const nodeOf = (plugin: WatchedPlugin): VNode => {
    const place = places.get(plugin.name);
    return (
      <button
        key={plugin.name}
        type="button"
        class={plugin.source === 'built-in' ? 'node' : 'node own'}
        title={plugin.name}
        aria-pressed={plugin === chosen}
        style={place && { left: px(place.x), top: px(place.y), width: px(NODE.width), height: px(NODE.height) }}
        onClick={() => choose(plugin === chosen ? undefined : plugin.name)}
      >
        {plugin.name}
      </button>
    );
  };

  return (
    <div class="column wide">
      <p class="quiet">
        A line leads from a plugin to each that requires it. Tinted ones are not built in. Choose one to see more.
      </p>
      <div class="card graph">
        <div style={{ width: px(width), height: px(height) }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(({ from, to }) => (
              <path
                key={`${from}>${to}`}
                class={from === name || to === name ? 'chosen' : undefined}
                d={lineBetween(places.get(from) as Place, places.get(to) as Place)}
              />
            ))}
          </svg>
          {plugins.filter((plugin) => places.has(plugin.name)).map(nodeOf)}
        </div>
      </div>
      <h2>Standing alone</h2>
      <div class="nodes">{plugins.filter((plugin) => !places.has(plugin.name)).map(nodeOf)}</div>
      {chosen && (
        <Details
          key={name}
          admin={admin}
          plugin={chosen}
          neededBy={edges.filter(({ from }) => from === name).map(({ to }) => to)}
        />
      )}
    </div>
  );
}

function Details({
  admin,
  plugin,
  neededBy,
}: {
  admin: Admin;
  plugin: WatchedPlugin;
  neededBy: readonly string[];
}): VNode {
  const { name, version, description, source, origin, requires, taps, services, items } = plugin;
  const reloading = useAction();
  const facts: [string, readonly string[]][] = [
    ['source', [source]],
    ['listed in', [origin]],
    ['requires', Object.entries(requires).map(([other, range]) => (range === '*' ? other : `${other} ${range}`))],
    ['required by', neededBy],
    ['taps', taps.map(({ hook }) => hook)],
    ['services', services],
    ...Object.entries(items),
  ];
  return (
    <section class="card details" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <span class="tag">{version}</span>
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
