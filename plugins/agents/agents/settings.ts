import { flag, type Infer, integer, mcpServersSchema, options, record, text } from 'toolpack-runtime/plugin';
import { duration } from '../shared/settings.js';

export const agentsSettings = {
  workspaces: record('The folder that tools work in, by container id', text('')),
  idleMs: integer("An agent's MCP servers and background processes end after this long without use", {
    ...duration,
    default: 1_800_000,
  }),
  approvalTimeoutMs: integer('A question without an answer by then is refused', { ...duration, default: 3_600_000 }),
  maxWaitingMessages: integer('The most unanswered messages of one agent', { minimum: 1, default: 100 }),
  maxAgents: integer('The most running agents of one container', { minimum: 1 }),
  maxTurns: integer('The most agents of one container that answer at once', { minimum: 1 }),
};

export const configSchema = options({
  ...agentsSettings,
  sealed: flag('Containers belong to tenants: each has a workspace of its own, and only listed MCP servers'),
  mcpServers: mcpServersSchema,
});

export type Config = Infer<typeof configSchema>;
