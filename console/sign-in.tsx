import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Field, submitting, useFocus } from './shared/forms.js';
import { Problem } from './shared/notices.js';
import { useAction } from './shared/use-async.js';

interface Props {
  readonly title: string;
  readonly problem?: string;
  readonly children: ComponentChildren;
  /** If it rejects, the form stays and says why. */
  onSubmit(token: string): unknown;
}

export function SignIn({ title, problem, children, onSubmit }: Props): VNode {
  const [token, setToken] = useState('');
  const input = useFocus<HTMLInputElement>();
  const trying = useAction();
  return (
    <form class="card form sign-in" onSubmit={submitting(() => trying.run(async () => onSubmit(token.trim())))}>
      <h1>{title}</h1>
      <p class="quiet">{children}</p>
      <Field label="Token" value={token} onChange={setToken}>
        {(control) => <input {...control} ref={input} type="password" autocomplete="off" required />}
      </Field>
      <Problem message={trying.problem ?? problem} />
      <button type="submit" class="primary">
        Connect
      </button>
    </form>
  );
}
