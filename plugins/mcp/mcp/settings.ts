import { flag, list, mcpServersSchema, object, text } from 'toolpack-runtime/plugin';

const server = mcpServersSchema.additionalProperties.properties;

export const mcpProjectSettings = {
  servers: list(
    'Servers as a list, each with the fields of an entry of mcpServers',
    object({ name: text('The name of the server', { minLength: 1 }) }, server),
  ),
  defaultTimeoutMs: { ...server.requestTimeoutMs, description: 'The requestTimeoutMs of a server that has none' },
  autoReconnect: flag('Restart a crashed server at its next call (default true)'),
};
