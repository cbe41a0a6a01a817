import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { submitOnEnter, submitting } from '../shared/forms.js';

/** A longer draft is not kept through a refresh: the tab's storage is small, and the token needs room in it. */
const LONGEST_KEPT = 100_000;

/** What has been typed to an agent. It outlasts a look at another view, and a refresh. */
export function useDraft(agentId: string): [draft: string, change: (from: (draft: string) => string) => void] {
  const key = `toolpack.draft.${agentId}`;
  const [draft, change] = useState(() => sessionStorage.getItem(key) ?? '');
  useLayoutEffect(() => {
    if (draft && draft.length <= LONGEST_KEPT) sessionStorage.setItem(key, draft);
    else sessionStorage.removeItem(key);
  }, [key, draft]);
  return [draft, change];
}

interface Props {
  readonly box: RefObject<HTMLTextAreaElement | null>;
  readonly text: string;
  readonly isBusy: boolean;
  readonly isOnline: boolean;
  onChange(text: string): void;
  onSend(): void;
  onInterrupt(): void;
}

export function Composer({ box, text, isBusy, isOnline, onChange, onSend, onInterrupt }: Props): VNode {
  const canSend = isOnline && text.trim() !== '';
  const submit = submitting(() => canSend && onSend());
  const interrupt = (): void => {
    onInterrupt();
    box.current?.focus();
  };
  useLayoutEffect(() => {
    const onKey = ({ key, isComposing }: KeyboardEvent): void => {
      if (key === 'Escape' && !isComposing && isBusy && isOnline) interrupt();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });

  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        ref={box}
        rows={1}
        aria-label="Message"
        placeholder={isBusy ? 'Write to steer this turn' : 'Write a message'}
        value={text}
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      {isBusy && (
        <button key="stop" type="button" title="Esc" disabled={!isOnline} onClick={interrupt}>
          Stop
        </button>
      )}
      {(!isBusy || canSend) && (
        <button key="send" type="submit" class="primary" disabled={!canSend}>
          {isBusy ? 'Steer' : 'Send'}
        </button>
      )}
    </form>
  );
}
