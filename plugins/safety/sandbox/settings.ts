import { flag, type Infer, list, options, record, sandboxGrants, text } from 'toolpack-runtime/plugin';

export const configSchema = options({
  ...sandboxGrants,
  allowedPaths: list('The security setting of that name. Commands can read them', text('')),
  dataPath: text('The store of agents, which is hidden'),
  hasTenants: flag("A command sees only the system's programs and its own workspace"),
  workspaces: record("The tenants' folders that the config names", text('')),
});

export type Config = Infer<typeof configSchema>;
