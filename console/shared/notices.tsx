import type { ComponentChildren, VNode } from 'preact';
import type { Loaded } from './use-async.js';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ message }: { message?: string }): VNode | null {
  return message ? (
    <p class="problem" role="alert">
      {message}
    </p>
  ) : null;
}

/** Stands in for what has not been loaded. */
export function Pending({ of: { problem, reload } }: { of: Loaded<unknown> }): VNode {
  if (!problem) return <p class="waiting">Loading…</p>;
  return (
    <Empty title="This could not be loaded">
      <Problem message={problem} />
      <button type="button" onClick={reload}>
        Try again
      </button>
    </Empty>
  );
}

export function Mark({ status, label }: { status: string; label?: string }): VNode {
  return <span class={`mark ${status}`} role="img" aria-label={label ?? status.replace('_', ' ')} />;
}
