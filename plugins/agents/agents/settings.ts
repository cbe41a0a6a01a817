import { flag, type Infer, integer, mcpServersSchema, options, record, text } from 'toolpack-runtime/plugin';
import { duration } from '../shared/settings.js';

export const agentsSettings = {
  workspaces: record('The folder that tools work in, by container id', text('')),
  idleMs: integer("An agent's MCP servers, background processes and other tool state end after this long without use", {
    ...duration,
    default: 1_800_000,
  }),
  approvalTimeoutMs: integer('How long a question stays open before it is refused, up to 24 days', {
    ...duration,
    default: 3_600_000,
  }),
  maxWaitingMessages: integer('The most unanswered messages of one agent, counting the one being answered', {
    minimum: 1,
    default: 100,
  }),
  maxAgents: integer('The most running agents of one container (default no limit)', { minimum: 1 }),
  maxTurns: integer('The most agents of one container that answer at once (default no limit)', { minimum: 1 }),
};

export const configSchema = options({
  ...agentsSettings,
  sealed: flag('Containers belong to tenants: each has a workspace of its own, and only listed MCP servers'),
  mcpServers: mcpServersSchema,
});

export type Config = Infer<typeof configSchema>;
