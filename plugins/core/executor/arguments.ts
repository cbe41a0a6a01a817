import { copy, messageOf, problemsWith, type ToolCall, type ToolDefinition } from 'toolpack-runtime/plugin';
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

  const filled = copy(given);
  const misfit = await problemsWith(parameters, filled, { fillDefaults: true }).catch((error: unknown) => {
    throw new Refusal('failed', `"${name}" cannot be used, because its own schema is broken: ${messageOf(error)}`);
  });
  if (!misfit) return filled;
  // Generated schemas often have a default that does not fit them, such as null for a string.
  const problems = await problemsWith(parameters, given);
  if (problems) throw invalid(problems);
  return copy(given);
}
