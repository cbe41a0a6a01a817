import { isDeepStrictEqual } from 'node:util';
import { copy, isRecord, messageOf, problemsWith, type ToolCall, type ToolDefinition } from 'toolpack-runtime/plugin';
import { Refusal } from './refusal.js';
import { repairArguments } from './repair.js';

type Arguments = ToolCall['arguments'];

/** A copy of a call's arguments with their defaults, or a refusal. Only arguments that are refused as they are get repaired. */
export async function checkArguments(tool: ToolDefinition, given: Arguments): Promise<Arguments> {
  try {
    return await check(tool, given);
  } catch (refusal) {
    const repaired = repairArguments(given, tool.parameters);
    if (!isRecord(repaired) || isDeepStrictEqual(repaired, given)) throw refusal;
    return check(tool, repaired);
  }
}

/** A tool's schema is compiled on its first call. */
async function check(tool: ToolDefinition, given: Arguments): Promise<Arguments> {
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
