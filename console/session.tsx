import { createContext, type VNode } from 'preact';
import { useContext, useReducer } from 'preact/hooks';
import type { Welcome } from '../plugins/agents/shared/wire.js';

/** What holds for as long as one person is signed in. */
export interface Session {
  readonly containers: Welcome['containers'];
  readonly kept: Map<string, unknown>;
}

export const SessionContext = createContext<Session>({ containers: [], kept: new Map() });

/** Like `useState`, but the value outlasts a look at another tab or view. */
export function useKept<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const { kept } = useContext(SessionContext);
  const [, redraw] = useReducer<number, void>((round) => round + 1, 0);
  const keep = (value: Value): void => {
    kept.set(key, value);
    redraw();
  };
  return [kept.has(key) ? (kept.get(key) as Value) : initial, keep];
}

/** A token has no name, so a person is known by what they may reach. Without one, there is nothing to sign out of. */
export function Who({ isAdmin, onSignOut }: { isAdmin: boolean; onSignOut?(): void }): VNode {
  const { containers } = useContext(SessionContext);
  const role = isAdmin ? 'Admin' : containers === '*' && !onSignOut ? 'Anonymous' : 'Tenant';
  const who = `${role} · ${containers === '*' ? 'all containers' : containers.join(', ') || 'no containers'}`;
  return (
    <div class="who">
      <small title={who}>{who}</small>
      {onSignOut && (
        <button type="button" class="plain-button" onClick={onSignOut}>
          Sign out
        </button>
      )}
    </div>
  );
}
