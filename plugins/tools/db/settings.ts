import { databaseSettings } from '../../../schemas/config/integrations.js';
import { flag, type Infer, options } from '../../../schemas/json-schema.js';

export const settingsSchema = options({
  ...databaseSettings,
  allowNetwork: flag('false leaves only SQLite', { default: true }),
  allowFileWrite: flag('false has the effect of readOnly', { default: true }),
});

export type Settings = Infer<typeof settingsSchema>;
