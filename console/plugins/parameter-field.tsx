import type { VNode } from 'preact';
import { asText } from '../shared/format.js';
import { Field } from '../shared/forms.js';
import type { Parameter } from './parameters.js';

export function ParameterField({
  parameter,
  value,
  onChange,
}: {
  parameter: Parameter;
  value: string;
  onChange(value: string): void;
}): VNode {
  const { name, kind, type, isRequired, description, choices, fallback, shape } = parameter;
  const aside = [type, kind === 'json' && 'as JSON', isRequired && 'required'].filter(Boolean).join(' · ');
  const common = { value, onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value) };

  function controlOf(labelling: object): VNode {
    if (kind === 'number')
      return <input {...labelling} {...common} type="number" step="any" required={isRequired} placeholder={fallback} />;
    if (kind === 'choice')
      return (
        <select {...labelling} {...common} required={isRequired}>
          <option value="">{fallback === undefined ? 'Not set' : `Default (${fallback})`}</option>
          {choices.map((choice) => (
            <option key={JSON.stringify(choice)} value={JSON.stringify(choice)}>
              {asText(choice)}
            </option>
          ))}
        </select>
      );
    return <textarea {...labelling} {...common} class="name" rows={1} spellcheck={false} placeholder={fallback} />;
  }

  return (
    <div>
      <Field label={name} aside={aside} hint={description}>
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
