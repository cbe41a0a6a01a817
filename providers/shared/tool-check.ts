import type { ToolSpec } from 'toolpack-runtime/plugin';
import { lookUp, portableSchema, rewrite } from './tool-schema.js';

/** What no rewriting of names or schemas can make fit, a sentence for each problem. */
export function checkTools(provider: string, tools: readonly ToolSpec[], parameterName?: RegExp): string[] {
  return tools.flatMap((tool) =>
    problemsOf(tool, parameterName).map((problem) => `"${provider}" cannot be given ${tool.name}: ${problem}.`),
  );
}

function problemsOf({ parameters }: ToolSpec, parameterName?: RegExp): string[] {
  const problems: string[] = [];
  if (![parameters.type ?? 'object'].flat().includes('object')) problems.push('its parameters must be an object');
  const schema = portableSchema(parameters);
  for (const name of Object.keys(schema.properties as object)) {
    if (parameterName?.test(name) === false) problems.push(`the parameter name "${name}" must match ${parameterName}`);
  }
  rewrite(schema, (node) => {
    const { $ref } = node;
    if (typeof $ref === 'string' && !lookUp(schema, $ref)) problems.push(`"${$ref}" is not part of its schema`);
    return node;
  });
  return problems;
}
