import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Field, submitting, useFocus } from './shared/forms.js';
import { Problem } from './shared/notices.js';

interface Props {
  readonly title: string;
  readonly problem?: string;
  readonly children: ComponentChildren;
  onSubmit(token: string): void;
}

export function SignIn({ title, problem, children, onSubmit }: Props): VNode {
  const [token, setToken] = useState('');
  const input = useFocus<HTMLInputElement>();
  return (
    <form class="card form sign-in" onSubmit={submitting(() => onSubmit(token.trim()))}>
      <h1>{title}</h1>
      <p class="quiet">{children}</p>
      <Field label="Token" value={token} onChange={setToken}>
        {(control) => <input {...control} ref={input} type="password" autocomplete="off" required />}
      </Field>
      <Problem message={problem} />
      <button type="submit" class="primary">
        Connect
      </button>
    </form>
  );
}
