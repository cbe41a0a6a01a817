import { flag, type Infer, list, options, record, sandboxGrants, text } from 'toolpack-runtime/plugin';

export const configSchema = options({
  ...sandboxGrants,
  allowedPaths: list('A copy of security.allowedPaths, which commands can read', text('')),
  dataPath: text('The store of agents, which is hidden from commands'),
  hasTenants: flag("A command sees only the system's programs and its own workspace"),
  workspaces: record("The tenants' folders that the config names", text('')),
});

export type Config = Infer<typeof configSchema>;
