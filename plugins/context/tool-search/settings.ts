import { choice, type Infer, modeSchema, options } from 'toolpack-runtime/plugin';

export const show = choice(
  '"core" shows the model a handful of tools, and lets it search for the rest (default "all")',
  ['core', 'all'],
);

export const configSchema = options({ ...modeSchema.properties.toolSearch.properties, show });

export type Config = Infer<typeof configSchema>;

export const RESULT_LIMIT = 5;
