import type { VNode } from 'preact';
import type { ChangeRecord, Overview } from '../../plugins/agents/shared/admin.js';
import { moment } from '../shared/format.js';

/** What is broken now. */
export function Failures({ failures }: Pick<Overview, 'failures'>): VNode | null {
  if (failures.length === 0) return null;
  return (
    <section class="column wide failures" aria-label="Failures">
      {failures.map(({ name, error }) => (
        <div key={name ?? ''} class="problem" role="alert">
          <strong>{name ?? 'The config'}</strong> failed to load. Its last good version is running.
          <pre>{error?.message}</pre>
        </div>
      ))}
    </section>
  );
}

/** What has happened. An error is folded away, since it may have been mended. */
export function Changes({ changes }: { changes: readonly ChangeRecord[] }): VNode {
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
              <span>
                <strong>{name ?? 'A change'}</strong> {type}
              </span>
              <small>{moment(timestamp)}</small>
            </header>
            {error && (
              <details class="quiet">
                <summary class="name">{error.code}</summary>
                <pre>{error.message}</pre>
              </details>
            )}
          </li>
        ))}
      </ol>
    </section>
  );
}
