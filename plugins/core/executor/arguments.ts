import { isDeepStrictEqual } from 'node:util';
import type { GuardedCall, ToolCall, ToolDefinition } from 'toolpack-runtime/plugin';
import { copy, isRecord, messageOf, problemsWith } from 'toolpack-runtime/plugin';
import { Refusal } from './refusal.js';
import { repairArguments } from './repair.js';

type Arguments = ToolCall['arguments'];

/** A copy of a call's arguments with their defaults, or a refusal. Only arguments that are refused as they are get repaired. */
export async function checkArguments(
  tool: ToolDefinition,
  given: Arguments,
): Promise<Pick<GuardedCall, 'arguments' | 'unparsed'>> {
  const checked = async (args: Arguments): ReturnType<typeof checkArguments> => ({
    arguments: await check(tool, args),
    ...(tool.parse && { unparsed: args }),
  });
  try {
    return await checked(given);
  } catch (refusal) {
    const repaired = repairArguments(given, tool.parameters);
    if (!isRecord(repaired) || isDeepStrictEqual(repaired, given)) throw refusal;
    return checked(repaired);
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
  const problems = isDeepStrictEqual(filled, given) ? misfit : await problemsWith(parameters, given);
  if (problems) throw invalid(problems);
  return copy(given);
}
