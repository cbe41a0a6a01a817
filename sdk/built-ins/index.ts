import { agentSupport } from './agent-support.js';
import { agents } from './agents.js';
import { core } from './core.js';
import type { Family } from './family.js';
import { integrations } from './integrations.js';
import { providers } from './providers.js';
import { sandbox } from './sandbox.js';
import { workspaceTools } from './workspace-tools.js';

export const families: readonly Family[] = [
  core,
  agentSupport,
  providers,
  workspaceTools,
  integrations,
  agents,
  sandbox,
];

/** Every built-in plugin by name. Nothing is imported until a plugin list asks for it. */
export const catalogue: Family['catalogue'] = Object.assign({}, ...families.map((family) => family.catalogue));
