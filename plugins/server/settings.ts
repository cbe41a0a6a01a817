import type { Authenticate } from '../../schemas/agents/server.js';
import { serverSettings } from '../../schemas/config/agents.js';
import { flag, type Infer, options, text, typed } from '../../schemas/json-schema.js';

export const configSchema = options({
  ...serverSettings,
  authenticate: typed<Authenticate>('Asked about a client that has none of the tokens'),
  fallbackToken: text('Reaches everything, for as long as there are no other tokens'),
  allowShell: flag('The security setting of that name'),
});

export type Config = Infer<typeof configSchema>;
