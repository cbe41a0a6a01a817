// What a plugin or a provider is written with. The built-in ones import nothing else of this package.
//
// The files with an interface that plugins augment are exported with `*`, here and in every other entry point.
// TypeScript merges augmentations only along such exports: along a named one, each entry point gets its own.
export type { CompletionResponse, Usage } from '../schemas/completion.js';
export type * from '../schemas/context.js';
export type * from '../schemas/entries.js';
export * from '../schemas/errors.js';
export type * from '../schemas/events.js';
export type * from '../schemas/hooks.js';
export type * from '../schemas/http.js';
export {
  type AnySchema,
  type CheckedSchema,
  choice,
  either,
  flag,
  type Infer,
  type InferInput,
  integer,
  type JsonSchema,
  list,
  MAX_TIMER_MS,
  number,
  object,
  options,
  type Parsed,
  record,
  text,
  typed,
} from '../schemas/json-schema.js';
export type {
  FileTexts,
  Kernel,
  KernelSources,
  Lease,
  PluginControl,
  PluginInfo,
  TapCall,
  TapTime,
} from '../schemas/kernel.js';
export { isolateSchema } from '../schemas/kernel.js';
export type { Logger, LogLevel, LogRecord } from '../schemas/log.js';
export type { Manifest } from '../schemas/manifest.js';
export { type McpServerConfig, type McpServerStatus, mcpServersSchema } from '../schemas/mcp.js';
export type * from '../schemas/model.js';
export { type BaseContext, type ModeConfig, modeSchema, type WorkflowConfig } from '../schemas/modes.js';
export type * from '../schemas/network.js';
export type * from '../schemas/outcome.js';
export type * from '../schemas/plugin.js';
export type * from '../schemas/processes.js';
export type * from '../schemas/provider.js';
export type * from '../schemas/run.js';
export { type SandboxGrants, sandboxGrants } from '../schemas/sandbox.js';
export type * from '../schemas/services.js';
export type { Effect, PendingApproval, ToolAnswer, ToolFailure, ToolOutput, ToolResult } from '../schemas/tools.js';
export type * from '../schemas/usage.js';
export type * from '../schemas/workers.js';
export type * from '../schemas/workflow.js';
export { parseArguments } from './arguments.js';
export { CallOrder } from './call-order.js';
export { withinCpuTime } from './cpu-limit.js';
export { definePlugin, defineTool } from './define.js';
export { callsOf, textOf, userEntry } from './entries.js';
export { fault, messageOf, withError } from './errors.js';
export { readTool } from './read-schema.js';
export { lineageOf, refusalIn, STAGE, storedState } from './runs.js';
export { didYouMean } from './suggest.js';
export { cutText, portableName } from './text.js';
export { ToolNames } from './tool-names.js';
export { sumUsage, toUsage } from './usage.js';
export { problemsWith } from './validation.js';
export { copy, isDeeperThan, isRecord, merge, once, oncePer } from './values.js';
export { expandVariables, looksSecret } from './variables.js';
export { onAbort, untilAborted, within } from './waiting.js';
