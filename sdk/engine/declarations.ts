import {
  type HookName,
  type Hooks,
  isRecord,
  type JsonSchema,
  modeSchema,
  readTool,
  type ToolDefinition,
} from 'toolpack-runtime/plugin';
import type { KernelOptions } from '../../kernel/kernel.js';
import { describeProblems } from '../../kit/problems.js';
import { compileSchema } from '../../kit/validation.js';
import { toolSchema } from '../../schemas/tool-project.js';

export const STANDARD_HOOKS = {
  event: { kind: 'notify' },
  runPrepare: { kind: 'waterfall', keepsFields: true },
  runResume: { kind: 'bail', isAnswer: isRecord },
  runStrategy: { kind: 'bail', isAnswer: isRecord },
  toolsPermit: { kind: 'waterfall' },
  history: { kind: 'waterfall' },
  modelRequest: { kind: 'waterfall', keepsFields: true },
  modelStream: { kind: 'waterfall' },
  modelResponse: { kind: 'waterfall', keepsFields: true },
  modelError: { kind: 'bail', isAnswer: (result: unknown) => isRecord(result) && result.retry === true },
  toolInput: { kind: 'waterfall', keepsFields: true },
  // Only a denial ends it, so that no guard can wave a call past the others.
  toolGuard: {
    kind: 'bail',
    isAnswer: (result: unknown) => isRecord(result) && ![undefined, null, false].includes(result.deny as never),
  },
  // Its answer is a yes or a no, so this is the one hook that `false` ends.
  approvalAsk: { kind: 'bail' },
  toolExecute: { kind: 'bail', isAnswer: isToolAnswer },
  processSpawn: { kind: 'waterfall', keepsFields: true },
  pathGuard: { kind: 'series' },
  toolResult: { kind: 'waterfall', keepsFields: true },
  entryCommit: { kind: 'series' },
  runEnd: { kind: 'series' },
  serverStart: { kind: 'series' },
  httpRequest: { kind: 'bail', isAnswer: isRecord },
} satisfies { [Name in HookName]?: { kind: Hooks[Name]['kind']; isAnswer?: unknown; keepsFields?: true } };

/** Passing over a misshapen answer would run the very tool that the tap stands in for. */
function isToolAnswer(result: unknown): boolean {
  if (!result || (isRecord(result) && 'content' in result && Array.isArray(result.images ?? [])))
    return Boolean(result);
  throw new Error('Return { content } with any images as a list, or nothing to let the tool run.');
}

export const adaptItem: KernelOptions['adaptItem'] = (collection, item) =>
  collection === 'tools' && (item as Partial<ToolDefinition>)?.parameters ? readTool(item as ToolDefinition) : item;

type Check = (item: unknown) => string | undefined;

export async function standardCollections(): Promise<KernelOptions['collections']> {
  const fitsTool = await fitting(toolSchema);
  return {
    tools: (item) => fitsTool(item) ?? hasFunction(item, 'execute'),
    providers: (item) => hasFunction(item, 'stream'),
    modes: await fitting(modeSchema),
  };
}

async function fitting(schema: JsonSchema): Promise<Check> {
  const validate = await compileSchema(schema);
  return (item) => describeProblems(validate(item)) || undefined;
}

function hasFunction(item: unknown, name: string): string | undefined {
  return isRecord(item) && typeof item[name] === 'function' ? undefined : `"${name}" must be a function.`;
}
