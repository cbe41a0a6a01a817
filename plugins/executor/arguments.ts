import type { ToolCall } from '../../schemas/entries.js';
import { messageOf } from '../../schemas/errors.js';
import type { JsonSchema } from '../../schemas/json-schema.js';
import { compileSchema, describeProblems } from '../../schemas/support/validation.js';
import { copy, oncePer } from '../../schemas/support/values.js';
import type { ToolDefinition } from '../../schemas/tools.js';
import { Refusal } from './refusal.js';

type Arguments = ToolCall['arguments'];

/** Makes a function that returns a call's arguments with their defaults, or refuses them. Schemas compile on first use. */
export function argumentChecker(): (tool: ToolDefinition, given: Arguments) => Promise<Arguments> {
  const filling = oncePer((schema: JsonSchema) => compileSchema(schema, { fillDefaults: true }));
  const plain = oncePer((schema: JsonSchema) => compileSchema(schema, { fillDefaults: false }));

  return async ({ name, parameters }, given) => {
    const validate = await filling(parameters).catch((error: unknown) => {
      throw new Refusal('failed', `"${name}" cannot be used, because its own schema is broken: ${messageOf(error)}`);
    });
    const filled = copy(given);
    if (validate(filled).length === 0) return filled;
    // Generated schemas often have a default that does not fit them, such as null for a string.
    const problems = (await plain(parameters))(given);
    if (problems.length === 0) return copy(given);
    throw new Refusal('invalid_arguments', `Invalid arguments for "${name}". ${describeProblems(problems)}`);
  };
}
