import type { VNode } from 'preact';
import type { WatchedPlugin } from '../../plugins/agents/shared/admin.js';
import { layOut, lineBetween, NODE, needsOf, type Place } from './layout.js';

const px = (length: number): string => `${length}px`;

interface Props {
  readonly plugins: readonly WatchedPlugin[];
  readonly chosen?: WatchedPlugin;
  choose(name?: string): void;
}

export function Graph({ plugins, chosen, choose }: Props): VNode {
  const name = chosen?.name;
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
    </div>
  );
}
