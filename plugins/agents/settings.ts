import { agentsSettings } from '../../schemas/config/agents.js';
import { flag, type Infer, options } from '../../schemas/json-schema.js';
import { mcpServersSchema } from '../../schemas/mcp.js';

export const configSchema = options({
  ...agentsSettings,
  sealed: flag('Containers belong to tenants: each has a workspace of its own, and only listed MCP servers'),
  mcpServers: mcpServersSchema,
});

export type Config = Infer<typeof configSchema>;
