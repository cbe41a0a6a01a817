import { isRecord } from 'toolpack-runtime/plugin';
import { asText } from '../shared/format.js';

/** One argument of a tool, as a form asks for it. Whatever has no simpler control is typed as JSON. */
export interface Parameter {
  readonly name: string;
  readonly kind: 'choice' | 'text' | 'number' | 'json';
  readonly type: string;
  readonly isRequired: boolean;
  readonly description?: string;
  readonly choices: readonly unknown[];
  /** The default, as it would be typed. */
  readonly fallback?: string;
  /** The schema of a JSON value that has parts. */
  readonly shape?: string;
}

const KINDS = new Map<unknown, Parameter['kind']>([
  ['string', 'text'],
  ['number', 'number'],
  ['integer', 'number'],
]);

/** A schema comes from a plugin or an MCP server, so nothing about it is taken for granted. */
export function parametersOf(schema: object): Parameter[] {
  const { properties, required } = schema as Record<string, unknown>;
  return Object.entries(isRecord(properties) ? properties : {}).map(([name, given]) => {
    const { description, default: fallback, ...rules } = isRecord(given) ? given : ({} as Record<string, unknown>);
    const choices = Array.isArray(rules.enum) ? rules.enum : rules.type === 'boolean' ? [true, false] : [];
    const kind = choices.length > 0 ? 'choice' : (KINDS.get(rules.type) ?? 'json');
    return {
      name,
      kind,
      choices,
      type: [rules.type ?? 'any'].flat().join(' or '),
      isRequired: Array.isArray(required) && required.includes(name),
      description: typeof description === 'string' ? description : undefined,
      fallback: fallback === undefined ? undefined : kind === 'json' ? JSON.stringify(fallback) : asText(fallback),
      shape: kind === 'json' && Object.keys(rules).some((key) => key !== 'type') ? asText(rules) : undefined,
    };
  });
}
