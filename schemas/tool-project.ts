import { choice, type Infer, integer, list, MAX_TIMER_MS, object, record, strings, text } from './json-schema.js';
import type { ToolDefinition } from './run.js';
import { EFFECTS } from './tools.js';

// Tools and projects may carry fields of their own, such as tags.
const open = { additionalProperties: true } as const;

export const toolSchema = {
  ...object(
    { name: text('', { minLength: 1 }), description: text(''), parameters: { type: 'object' } },
    {
      displayName: text(''),
      category: text(''),
      effects: list('', choice('', EFFECTS)),
      timeoutMs: integer('', { minimum: 0, maximum: MAX_TIMER_MS }),
    },
  ),
  ...open,
};

export const toolProjectManifestSchema = {
  ...object(
    {
      key: text('Identifies the project: lower case, digits and hyphens', { pattern: '^[a-z0-9][a-z0-9-]*$' }),
      name: text('The package name'),
      displayName: text('The name that people see'),
      version: text('A semver version'),
      description: text('One line on what the tools do'),
      category: text('The category of each tool that names none'),
    },
    { author: text(''), repository: text(''), tools: strings },
  ),
  ...open,
};

export const dependenciesSchema = record('npm packages that must be installed', text(''));

export type ToolProjectManifest = Infer<typeof toolProjectManifestSchema>;

/** A named, versioned set of tools. */
export interface ToolProject {
  manifest: ToolProjectManifest;
  tools: ToolDefinition[];
  dependencies?: Infer<typeof dependenciesSchema>;
}
