import type { ToolSpec } from 'toolpack-runtime/plugin';
import { lookUp, portableSchema, rewrite } from './tool-schema.js';

/** What no rewriting of names or schemas can make fit, a sentence for each problem. */
export function checkTools(provider: string, tools: readonly ToolSpec[]): string[] {
  return tools.flatMap((tool) =>
    problemsOf(tool).map((problem) => `"${provider}" cannot be given ${tool.name}: ${problem}.`),
  );
}

function problemsOf({ parameters }: ToolSpec): string[] {
  const problems: string[] = [];
  if (![parameters.type ?? 'object'].flat().includes('object')) problems.push('its parameters must be an object');
  const schema = portableSchema(parameters);
  rewrite(schema, (node) => {
    const { $ref } = node;
    if (typeof $ref === 'string' && !lookUp(schema, $ref)) problems.push(`"${$ref}" is not part of its schema`);
    return node;
  });
  return problems;
}
