import type { VNode } from 'preact';
import type { WatchedPlugin } from '../../plugins/agents/shared/admin.js';
import { Field } from '../shared/forms.js';
import { layOut, lineBetween, NODE_HEIGHT, needsOf, type Place } from './layout.js';

const px = (length: number): string => `${length}px`;

const ruler = new OffscreenCanvas(0, 0).getContext('2d') as OffscreenCanvasRenderingContext2D;
// As `.node` has it, with its padding and border.
ruler.font = '12.5px system-ui, sans-serif';
const widthOf = (name: string): number => Math.ceil(ruler.measureText(name).width) + 24;

interface Props {
  readonly plugins: readonly WatchedPlugin[];
  /** The names of those whose last reload failed. */
  readonly failed: readonly (string | undefined)[];
  readonly chosen?: WatchedPlugin;
  choose(name?: string): void;
}

export function Graph({ plugins, failed, chosen, choose }: Props): VNode {
  const name = chosen?.name;
  const { places, width, height } = layOut(plugins, widthOf);
  const edges = plugins.flatMap((plugin) => needsOf(plugin).map((from) => ({ from, to: plugin.name })));

  const nodeOf = (plugin: WatchedPlugin): VNode => {
    const place = places.get(plugin.name);
    return (
      <button
        key={plugin.name}
        type="button"
        class={`node ${plugin.source === 'built-in' ? '' : 'own'} ${failed.includes(plugin.name) ? 'failed' : ''}`}
        // The keyboard chooses from the list above, and so gets past all of these with one Tab.
        tabIndex={-1}
        aria-pressed={plugin === chosen}
        style={place && { left: px(place.x), top: px(place.y), width: px(place.width), height: px(NODE_HEIGHT) }}
        onClick={() => choose(plugin === chosen ? undefined : plugin.name)}
      >
        {plugin.name}
      </button>
    );
  };

  return (
    <div class="column wide">
      <Field
        label="Plugin"
        hint="Choose one to see more. A line leads from a plugin to each that requires it. Tinted ones are not built in."
        value={name ?? ''}
        onChange={choose}
      >
        {(control) => (
          <select {...control}>
            <option value="">Choose one of {plugins.length}</option>
            {plugins
              .map((plugin) => plugin.name)
              .sort()
              .map((each) => (
                <option key={each} value={each} label={each} />
              ))}
          </select>
        )}
      </Field>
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
