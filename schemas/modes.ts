import { choice, either, flag, type InferInput, integer, list, object, options, text } from './json-schema.js';

const baseContextSchema = either(
  flag('Tell the model its working directory and tool categories (default true)'),
  options({
    includeWorkingDirectory: flag('Tell the model the workspace root (default true)'),
    includeToolCategories: flag('Tell the model the categories of its tools (default true)'),
    custom: text('Text to add to the context'),
  }),
);

const workflowSchema = options({
  planning: options({
    enabled: flag('Plan before acting. Otherwise the request is the only step (default false)'),
    requireApproval: flag('Ask for approval before the plan runs (default false)'),
    planningPrompt: text('Replaces the instructions for planning'),
    maxSteps: integer('The most steps in a plan. Further steps are folded into the last (default 20)', { minimum: 1 }),
  }),
  steps: options({
    enabled: flag(
      'Run the plan one step at a time. Otherwise it guides one ordinary run, with no retries or failure strategy (default false)',
    ),
    retryOnFailure: flag('Try a failed step again, unless one of its calls was denied (default true)'),
    maxRetries: integer('Retries for each step (default 3)', { minimum: 0 }),
    allowDynamicSteps: flag('Give each step the tool plan.add_steps (default false)'),
    maxTotalSteps: integer('The most steps, added ones included (default 50)', { minimum: 1 }),
  }),
  progress: options({
    enabled: flag('Emit progress events (default true)'),
    reportPercentage: flag('Include a percentage in them (default true)'),
  }),
  onFailure: options({
    strategy: choice('What a failed step leads to (default "abort")', ['abort', 'skip', 'ask_user', 'try_alternative']),
  }),
});

const toolSearchSchema = options({
  enabled: flag('Show only a few tools, and let the model search for the rest'),
  alwaysLoadedTools: list(
    'Tools that are shown from the start (default fs.read_file, fs.write_file, fs.list_dir)',
    text(''),
  ),
  alwaysLoadedCategories: list('Categories whose tools are shown from the start', text('')),
  searchResultLimit: integer('The most tools that a search returns (default 5)', { minimum: 1 }),
  embedding: options({
    provider: text('The provider of embeddings (default that of the run)'),
    model: text('The embedding model'),
  }),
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
    description: text('A short explanation (default the display name)'),
    allowedToolCategories: list('Permit the tools of these categories', text('')),
    blockedToolCategories: list('Refuse the tools of these categories', text('')),
    allowedTools: list('Permit these tools', text('')),
    blockedTools: list('Refuse these tools', text('')),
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
