import { fault, type ModeConfig } from 'toolpack-runtime/plugin';
import { type ToolProject, type ToolProjectManifest, toolProjectManifestSchema } from '../../schemas/tool-project.js';

/**
 * Bundles tools into a project, which loads like any plugin.
 * @example
 * const weather = createToolProject({
 *   key: 'weather', name: 'weather', displayName: 'Weather', version: '1.0.0',
 *   description: 'Forecasts', category: 'weather', tools: [forecast],
 * });
 * await sdk.loadToolProject(weather);
 */
export function createToolProject(
  project: Omit<ToolProjectManifest, 'tools'> & Omit<ToolProject, 'manifest'>,
): ToolProject {
  const { tools, dependencies, ...manifest } = project;
  if (!new RegExp(toolProjectManifestSchema.properties.key.pattern).test(manifest.key ?? '')) {
    throw fault(
      'PLUGIN_MANIFEST_INVALID',
      `A tool project's "key" is lower case letters, digits and hyphens, not "${manifest.key}".`,
    );
  }
  if (!Array.isArray(tools))
    throw fault('PLUGIN_MANIFEST_INVALID', `The tool project "${manifest.key}" needs a "tools" array.`);
  return {
    manifest: { ...manifest, tools: tools.map((tool) => tool?.name) },
    tools,
    ...(dependencies && { dependencies }),
  };
}

/**
 * Fills in a mode's defaults.
 * @example
 * const review = createMode({
 *   name: 'review', displayName: 'Review', systemPrompt: 'Review the code. Change nothing.',
 *   allowedTools: ['fs.read_file', 'fs.search'],
 * });
 */
export function createMode(mode: ModeConfig): ModeConfig {
  const {
    description = mode.displayName,
    allowedToolCategories = [],
    blockedToolCategories = [],
    allowedTools = [],
    blockedTools = [],
    blockAllTools = false,
  } = mode;
  return {
    ...mode,
    description,
    allowedToolCategories,
    blockedToolCategories,
    allowedTools,
    blockedTools,
    blockAllTools,
  };
}
