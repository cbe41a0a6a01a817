import type { InferInput, ModeConfig, ToolDefinition } from 'toolpack-runtime/plugin';
import {
  either,
  flag,
  list,
  mcpServersSchema,
  modeSchema,
  options,
  record,
  text,
  typed,
} from 'toolpack-runtime/plugin';
import { agentsSettings } from '../../plugins/agents/agents/settings.js';
import { clusterSettings } from '../../plugins/agents/cluster/settings.js';
import { serverSettings } from '../../plugins/agents/server/settings.js';
import { dataPath, replaySettings } from '../../plugins/agents/shared/settings.js';
import { compactionSettings } from '../../plugins/context/compaction/settings.js';
import { show } from '../../plugins/context/tool-search/settings.js';
import { executorSettings } from '../../plugins/core/executor/settings.js';
import { limitsSettings } from '../../plugins/core/limits/settings.js';
import { loopSettings } from '../../plugins/core/loop/settings.js';
import { modesSettings } from '../../plugins/core/modes/settings.js';
import { promptSettings } from '../../plugins/core/prompt/settings.js';
import { retrySettings } from '../../plugins/core/retry/settings.js';
import { loggingSettings } from '../../plugins/develop/logging/settings.js';
import { mcpProjectSettings } from '../../plugins/mcp/mcp/settings.js';
import { approvalSettings } from '../../plugins/safety/approval/settings.js';
import { networkSettings } from '../../plugins/safety/network/settings.js';
import { effectSwitches, policySettings } from '../../plugins/safety/policy/settings.js';
import { workspaceSettings } from '../../plugins/safety/workspace/settings.js';
import { netlifySettings } from '../../plugins/tools/cloud/settings.js';
import { databaseSettings } from '../../plugins/tools/db/settings.js';
import { commandSettings } from '../../plugins/tools/exec/settings.js';
import { fileSettings } from '../../plugins/tools/fs/settings.js';
import { httpSettings } from '../../plugins/tools/http/settings.js';
import { webSettings } from '../../plugins/tools/web/settings.js';
import { openAiSettings, providerSettings } from '../../providers/shared/settings.js';
import { pluginListSchema } from '../../schemas/kernel.js';
import { sandboxSchema } from '../../schemas/sandbox.js';
import type { ToolProject } from '../../schemas/tool-project.js';

const valueOrPath = { type: ['object', 'string'] };
const customProvider = typed<object | string>('A ProviderAdapter or a Provider, or its file', valueOrPath);

const sections = {
  $schema: text('Lets an editor complete this file'),
  plugins: pluginListSchema,
  watch: flag('Reload plugins and config when their files change'),
  workspaceRoot: text('The folder that tools work in (default the working directory)'),
  providers: record(
    'Providers by name. The first is the default',
    options({ type: text('The built-in provider to use under this name'), ...providerSettings, ...openAiSettings }),
  ),
  provider: text('The default provider. A built-in one is loaded if "providers" does not list it'),
  apiKey: providerSettings.apiKey,
  baseUrl: providerSettings.baseUrl,
  model: providerSettings.model,
  defaultProvider: text('The provider of a request that names none (default the first provider)'),
  retry: options(retrySettings),
  customProviders: either(
    list('Your own ProviderAdapter or Provider objects, or their files, as a list or by name', customProvider),
    record('', customProvider),
  ),
  tools: either(
    flag('true is short for tools.enabled, and keeps the other settings of a weaker layer'),
    options({
      enabled: flag('Load the built-in tool packs. Your own tools load either way (default false)'),
      ...loopSettings,
      ...executorSettings,
      show,
      ...commandSettings,
      ...fileSettings,
      maxRepeats: limitsSettings.maxRepeats,
      toolSearch: modeSchema.properties.toolSearch,
    }),
  ),
  customTools: list(
    'Tool projects or single tools, or their files',
    typed<ToolProject | ToolDefinition | { name: string; schema: object } | string>('', valueOrPath),
  ),
  knowledge: typed<{ toTool(): ToolDefinition }>('A knowledge base: an object whose "toTool()" returns a tool', {
    type: 'object',
  }),
  customModes: list('Your own modes, or their files', typed<ModeConfig | string>('', valueOrPath)),
  ...modesSettings,
  ...promptSettings,
  disableBaseContext: flag('true is the same as "baseContext: false"'),
  security: options({ ...effectSwitches, ...workspaceSettings, ...networkSettings, sandbox: sandboxSchema }),
  policy: options(policySettings),
  ...approvalSettings,
  logging: options({
    enabled: flag('Write a log file, with one JSON object a line (default false)'),
    ...loggingSettings,
  }),
  budget: limitsSettings.budget,
  compaction: options({
    enabled: flag('Summarise older history. With false, an overflow fails the run (default true)'),
    ...compactionSettings,
  }),
  tracing: flag('Emit OpenTelemetry spans'),
  database: options(databaseSettings),
  http: options(httpSettings),
  web: options(webSettings),
  netlify: options(netlifySettings),
  mcpServers: mcpServersSchema,
  mcp: options(mcpProjectSettings),
  dataPath,
  agents: options(agentsSettings),
  server: options({ ...serverSettings, ...replaySettings }),
  cluster: options({
    postgresUrl: text('The URL of the PostgreSQL database that all nodes share', { minLength: 1 }),
    ...clusterSettings,
  }),
};

export const configSchema = options(sections);

/** What a config file holds. */
export type ToolpackConfig = InferInput<typeof configSchema>;

/** The options of `Toolpack.init`: all that a config file holds, and where to find that file. */
export interface ToolpackInitConfig extends ToolpackConfig {
  /** A config file, or the folder to look for one in. `false` reads none. */
  configPath?: string | false;
  /** Stands in for the process's working directory. */
  cwd?: string;
  /** Stands in for the process's environment. */
  env?: Readonly<Record<string, string | undefined>>;
}
