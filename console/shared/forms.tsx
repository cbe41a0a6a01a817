import type { ComponentChildren, RefObject, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { AgentX } from '../../sdk/agents/portable.js';
import { useLoaded } from './use-async.js';

export interface Binding {
  readonly value: string;
  onChange(value: string): void;
}

interface FieldProps extends Binding {
  readonly label: string;
  /** A word beside the label, such as a type. */
  readonly aside?: string;
  readonly hint?: string;
  /** Gets the attributes that tie the control to its label, its hint and its value. */
  children(control: object): ComponentChildren;
}

export function Field({ label, aside, hint, value, onChange, children }: FieldProps): VNode {
  const id = useId();
  const onInput = (event: Event): void => onChange((event.currentTarget as HTMLInputElement).value);
  return (
    <div class="field">
      <div>
        <label for={id}>{label}</label> {aside && <small>{aside}</small>}
      </div>
      {children({ id, 'aria-describedby': hint && `${id}-hint`, value, onInput })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type ContainerChoice = Binding & { readonly known: readonly string[] };

/** The first container there is, until another is typed. */
export function useContainer(agentx: AgentX): ContainerChoice {
  const known = useLoaded(() => agentx.containers.list(), [agentx]).value?.containerIds ?? [];
  const [typed, onChange] = useState<string>();
  return { known, value: typed ?? known[0] ?? 'default', onChange };
}

/** A text box that offers the containers there are, and takes the name of a new one too. */
export function ContainerField({ known, ...binding }: ContainerChoice): VNode {
  const list = useId();
  return (
    <Field label="Container" hint="Each has its own folder for tools to work in." {...binding}>
      {(control) => (
        <>
          <input {...control} type="text" list={list} required />
          <datalist id={list}>
            {known.map((id) => (
              <option key={id} value={id} />
            ))}
          </datalist>
        </>
      )}
    </Field>
  );
}

export const submitting =
  (handler: () => unknown) =>
  (event: Event): void => {
    event.preventDefault();
    handler();
  };

/** Focuses an element when it appears. The `autofocus` attribute works only once for a page. */
export function useFocus<Element extends HTMLElement>(): RefObject<Element | null> {
  const element = useRef<Element>(null);
  useLayoutEffect(() => element.current?.focus(), []);
  return element;
}
