import type { ComponentChildren, VNode } from 'preact';
import type { WatchedPlugin } from '../../plugins/agents/shared/admin.js';
import { duration } from '../shared/format.js';

const SLOWEST_SHOWN = 8;

type Tap = WatchedPlugin['taps'][number] & { readonly plugin: string };

const longestOf = ({ longestOwnMs, pendingMs }: Tap): number => Math.max(longestOwnMs, pendingMs);
const stageOf = ({ stage }: Tap): string | number =>
  Math.abs(stage) < Number.MAX_SAFE_INTEGER ? stage : stage < 0 ? '−∞' : '∞';
const wasCalled = ({ calls, pending }: Tap): boolean => calls + pending > 0;

export function Hooks({ plugins }: { plugins: readonly WatchedPlugin[] }): VNode {
  // As the kernel runs them: by stage, then in plugin order.
  const taps = plugins
    .flatMap(({ name, taps }) => taps.map((tap) => ({ ...tap, plugin: name })))
    .sort((a, b) => a.stage - b.stage);
  const hooks = [...new Set(taps.map(({ hook }) => hook))].sort();
  const slowest = taps.filter(wasCalled).sort((a, b) => longestOf(b) - longestOf(a));

  return (
    <div class="column wide">
      <p class="quiet">
        Taps are timed while an admin has the console open. A time is the tap's own: it leaves out the taps that it
        waits for, but not a model or a person. Under each hook, taps are in the order in which they run.
      </p>
      {slowest.length > 0 && (
        <TapTable
          title="Slowest"
          taps={slowest.slice(0, SLOWEST_SHOWN)}
          nameOf={({ plugin, hook }) => (
            <>
              {plugin} <span class="name quiet">{hook}</span>
            </>
          )}
        />
      )}
      {hooks.map((hook) => (
        <TapTable key={hook} title={hook} taps={taps.filter((tap) => tap.hook === hook)} nameOf={(tap) => tap.plugin} />
      ))}
    </div>
  );
}

interface TableProps {
  readonly title: string;
  readonly taps: readonly Tap[];
  nameOf(tap: Tap): ComponentChildren;
}

function TapTable({ title, taps, nameOf }: TableProps): VNode {
  return (
    <div class="card hook">
      <table aria-label={title}>
        <thead>
          <tr>
            <th>
              <h2 class="name">{title}</h2>
            </th>
            {['Stage', 'Calls', 'Mean', 'Longest'].map((label) => (
              <th key={label}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {taps.map((tap, index) => (
            <tr key={index}>
              <td>
                {nameOf(tap)}
                {tap.pending > 0 && (
                  <small class="pending">
                    {tap.pending} pending, {duration(tap.pendingMs)} so far
                  </small>
                )}
              </td>
              <td>{stageOf(tap)}</td>
              <td>{tap.calls.toLocaleString()}</td>
              <td>{tap.calls > 0 ? duration(tap.ownMs / tap.calls) : '–'}</td>
              <td>{wasCalled(tap) ? duration(longestOf(tap)) : '–'}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
