import type { ComponentChildren, RefObject, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

interface FieldProps {
  readonly label: string;
  /** A word beside the label, such as a type. */
  readonly aside?: string;
  readonly hint?: string;
  /** Gets the attributes that tie the control to its label and its hint. */
  children(control: { id: string; 'aria-describedby'?: string }): ComponentChildren;
}

export function Field({ label, aside, hint, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <div>
        <label for={id}>{label}</label> {aside && <small>{aside}</small>}
      </div>
      {children({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A text box that offers the containers there are, and takes the name of a new one too. */
export function ContainerField(props: {
  known: readonly string[];
  value: string;
  onChange(value: string): void;
}): VNode {
  const { known, value, onChange } = props;
  const list = useId();
  return (
    <Field label="Container" hint="Each has its own folder for tools to work in.">
      {(control) => (
        <>
          <input
            {...control}
            type="text"
            list={list}
            required
            value={value}
            onInput={(event) => onChange(event.currentTarget.value)}
          />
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
