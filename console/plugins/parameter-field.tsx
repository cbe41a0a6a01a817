import type { VNode } from 'preact';
import { asText } from '../shared/format.js';
import { type Binding, Field, submitOnEnter } from '../shared/forms.js';
import type { Parameter } from './parameters.js';

export function ParameterField({ parameter, ...binding }: Binding & { parameter: Parameter }): VNode {
  const { name, kind, type, isRequired, description, choices, fallback, shape } = parameter;
  const aside = [type, kind === 'json' && 'as JSON', isRequired && 'required'].filter(Boolean).join(' · ');

  function controlOf(control: object): VNode {
    // A number input would pass off what it cannot read as empty, and change under a scrolling mouse.
    if (kind === 'number')
      return <input {...control} type="text" class="name" required={isRequired} placeholder={fallback} />;
    if (kind === 'choice')
      return (
        <select {...control} required={isRequired}>
          <option value="">{fallback === undefined ? 'Not set' : `Default (${fallback})`}</option>
          {choices.map((choice) => (
            <option key={JSON.stringify(choice)} value={JSON.stringify(choice)}>
              {asText(choice)}
            </option>
          ))}
        </select>
      );
    return (
      <textarea
        {...control}
        class="name"
        rows={1}
        spellcheck={false}
        placeholder={fallback}
        onKeyDown={submitOnEnter}
      />
    );
  }

  return (
    <div>
      <Field label={name} aside={aside} hint={description} {...binding}>
        {controlOf}
      </Field>
      {shape && (
        <details class="shape">
          <summary>Schema</summary>
          <pre>{shape}</pre>
        </details>
      )}
    </div>
  );
}
