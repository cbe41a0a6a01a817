import { choice, either, flag, type InferInput, integer, list, object, options, strings, text } from './json-schema.js';

const baseContextSchema = either(
  flag('false leaves the context out of the system prompt'),
  options({
    includeWorkingDirectory: flag('Tell the model the workspace root (default true)'),
    includeToolCategories: flag('Tell the model the categories of its tools (default true)'),
    custom: text('Text to add to the context'),
  }),
);

const workflowSchema = options({
  planning: options({
    enabled: flag('Plan before acting'),
    requireApproval: flag('Wait for approval of the plan'),
    planningPrompt: text('Replaces the instructions for planning'),
    maxSteps: integer('The most steps in a plan (default 20)', { minimum: 1 }),
  }),
  steps: options({
    enabled: flag('Run the plan one step at a time'),
    retryOnFailure: flag('Try a failed step again (default true)'),
    maxRetries: integer('Retries for each step (default 3)', { minimum: 0 }),
    allowDynamicSteps: flag('Let the model add steps as it goes'),
    maxTotalSteps: integer('The most steps, added ones included (default 50)', { minimum: 1 }),
  }),
  progress: options({
    enabled: flag('Emit progress events (default true)'),
    reportPercentage: flag('Include a percentage in them (default true)'),
  }),
  onFailure: options({
    strategy: choice('What a failed step leads to', ['abort', 'skip', 'ask_user', 'try_alternative']),
  }),
});

const toolSearchSchema = options({
  enabled: flag('Show only a few tools, and let the model search for the rest'),
  alwaysLoadedTools: strings,
  alwaysLoadedCategories: strings,
  searchResultLimit: integer('The most tools that a search returns (default 5)', { minimum: 1 }),
  embedding: options({ provider: text('The default is that of the run'), model: text('') }),
  cacheDiscoveredTools: flag('Keep showing found tools in later runs of the session (default true)'),
});

/**
 * The JSON Schema of a mode. Its `properties` serve plugins whose settings a mode can override.
 * @example
 * const manifest = { name: 'finder', version: '1.0.0', apiVersion: 1, configSchema: modeSchema.properties.toolSearch };
 */
export const modeSchema = object(
  {
    name: text('Identifies the mode', { minLength: 1 }),
    displayName: text('The name that people see'),
    systemPrompt: text('Added to the system prompt of every request'),
  },
  {
    description: text('A short explanation (default: the display name)'),
    allowedToolCategories: strings,
    blockedToolCategories: strings,
    allowedTools: strings,
    blockedTools: strings,
    blockAllTools: flag('Permit no tool at all'),
    provider: text("The provider to use. The default is the request's"),
    model: text('The model to use'),
    handoffs: list('The modes that the model may hand the conversation to, or give a task', text('')),
    baseContext: baseContextSchema,
    workflow: workflowSchema,
    toolSearch: toolSearchSchema,
  },
);

/** A system prompt, the tools that go with it, and how to plan. */
export type ModeConfig = InferInput<typeof modeSchema>;
export type WorkflowConfig = InferInput<typeof workflowSchema>;
export type BaseContext = InferInput<typeof baseContextSchema>;
