import type { ToolCall } from '../../schemas/entries.js';
import { messageOf } from '../../schemas/errors.js';
import { compileSchema, describeProblems } from '../../schemas/support/validation.js';
import { copy } from '../../schemas/support/values.js';
import type { ToolDefinition } from '../../schemas/tools.js';
import { Refusal } from './refusal.js';

type Arguments = ToolCall['arguments'];

/** A copy of a call's arguments with their defaults, or a refusal. A tool's schema is compiled on its first call. */
export async function checkArguments(tool: ToolDefinition, given: Arguments): Promise<Arguments> {
  const { name, parameters } = tool;
  const invalid = (problem: string): Refusal =>
    new Refusal('invalid_arguments', `Invalid arguments for "${name}". ${problem}`);
  try {
    if (tool.parse) return await tool.parse(copy(given));
  } catch (error) {
    throw invalid(messageOf(error));
  }

  const validate = await compileSchema(parameters, { fillDefaults: true }).catch((error: unknown) => {
    throw new Refusal('failed', `"${name}" cannot be used, because its own schema is broken: ${messageOf(error)}`);
  });
  const filled = copy(given);
  if (validate(filled).length === 0) return filled;
  // Generated schemas often have a default that does not fit them, such as null for a string.
  const problems = (await compileSchema(parameters, { fillDefaults: false }))(given);
  if (problems.length === 0) return copy(given);
  throw invalid(describeProblems(problems));
}
