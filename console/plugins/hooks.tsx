import type { VNode } from 'preact';
import type { WatchedPlugin } from '../../plugins/agents/shared/admin.js';
import { duration } from '../shared/format.js';

export function Hooks({ plugins }: { plugins: readonly WatchedPlugin[] }): VNode {
  // As the kernel runs them: by stage, then in plugin order.
  const taps = plugins
    .flatMap(({ name, taps }) => taps.map((tap) => ({ ...tap, plugin: name })))
    .sort((a, b) => a.stage - b.stage);
  const hooks = [...new Set(taps.map(({ hook }) => hook))].sort();

  return (
    <div class="column wide">
      <p class="quiet">
        Taps are listed in the order in which they run, and timed while an admin has the console open. A time includes
        what the tap waits for, such as a model or a person.
      </p>
      {hooks.map((hook) => (
        <div key={hook} class="card hook">
          <table aria-label={hook}>
            <thead>
              <tr>
                <th>
                  <h2 class="name">{hook}</h2>
                </th>
                {['Stage', 'Calls', 'Mean', 'Longest'].map((label) => (
                  <th key={label}>{label}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {taps
                .filter((tap) => tap.hook === hook)
                .map(({ plugin, stage, calls, totalMs, longestMs }, index) => (
                  <tr key={index}>
                    <td>{plugin}</td>
                    <td>{stage}</td>
                    <td>{calls.toLocaleString()}</td>
                    <td>{calls > 0 ? duration(totalMs / calls) : '–'}</td>
                    <td>{calls > 0 ? duration(longestMs) : '–'}</td>
                  </tr>
                ))}
            </tbody>
          </table>
        </div>
      ))}
    </div>
  );
}
