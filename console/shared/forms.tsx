import type { ComponentChildren, RefObject, VNode } from 'preact';
import { useContext, useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { AgentX } from '../../sdk/agents/portable.js';
import { SessionContext, useKept } from '../session.js';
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

type ContainerChoice = Binding & { readonly known: readonly string[]; readonly isLimited: boolean };

/** The first of the person's containers, until another is typed. `form` names whose choice it is. */
export function useContainer(agentx: AgentX, form: string): ContainerChoice {
  const { containers } = useContext(SessionContext);
  const isLimited = containers !== '*';
  // The server lists only those that are in use, which a new tenant's are not.
  const inUse = useLoaded(() => (isLimited ? undefined : agentx.containers.list()), [agentx, isLimited]);
  const known = isLimited ? containers : (inUse.value?.containerIds ?? []);
  const [typed, onChange] = useKept<string | undefined>(`container of ${form}`, undefined);
  return { known, isLimited, value: typed ?? known[0] ?? (isLimited ? '' : 'default'), onChange };
}

/** A choice of the person's containers. One who may reach them all gets a text box, to name a new one too. */
export function ContainerField({ known, isLimited, ...binding }: ContainerChoice): VNode {
  const list = useId();
  const options = known.map((id) => <option key={id} value={id} label={id} />);
  const hint =
    isLimited && known.length === 0
      ? 'Your token has none. An admin can list some under "containers" in server.tokens.'
      : 'Each has its own folder for tools to work in.';
  return (
    <Field label="Container" hint={hint} {...binding}>
      {(control) =>
        isLimited ? (
          <select {...control} required>
            {options}
          </select>
        ) : (
          <>
            <input {...control} type="text" list={list} required />
            <datalist id={list}>{options}</datalist>
          </>
        )
      }
    </Field>
  );
}

/** Reads the choice for a request. The server's refusal would speak of a "containerId". */
export function containerIdOf({ value }: Binding): string {
  const id = value.trim();
  if (/^[^\p{Cc}\p{Cs}]{1,200}$/u.test(id)) return id;
  throw new Error('"Container" needs a name of 1 to 200 printable characters.');
}

/** As in the chat: in a text area, Enter sends the form, and Shift+Enter starts a new line. */
export function submitOnEnter(press: KeyboardEvent): void {
  if (press.key !== 'Enter' || press.shiftKey || press.isComposing) return;
  press.preventDefault();
  (press.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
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
