import { flag, list, mcpServersSchema, object, text } from 'toolpack-runtime/plugin';

const server = mcpServersSchema.additionalProperties.properties;

export const mcpProjectSettings = {
  servers: list('', object({ name: text('', { minLength: 1 }) }, server)),
  defaultTimeoutMs: { ...server.requestTimeoutMs, description: 'The requestTimeoutMs of a server that has none' },
  autoReconnect: flag('false leaves a server stopped once it has crashed'),
};
