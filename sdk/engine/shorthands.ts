import type { Manifest, ModeConfig, Plugin, PluginContext, Provider, ToolDefinition } from 'toolpack-runtime/plugin';
import { fault, isRecord, modeSchema, portableName, problemsWith, readTool } from 'toolpack-runtime/plugin';
import { withFields } from '../../kit/values.js';
import { type ToolProject, toolProjectManifestSchema } from '../../schemas/tool-project.js';
import { bridgeAdapter, type ProviderAdapter } from '../toolpack/provider-adapter.js';
import { fromLemmyTool, isLemmyTool, type LemmyTool } from './lemmy-tool.js';

/** What tells a mode from other things, even when it lacks a field. */
const MODE_FIELDS = Object.keys(modeSchema.properties).filter((field) => !['name', 'description'].includes(field));

/** The plugin that a tool project, a mode, a provider or a single tool stands for. */
export async function toPlugin(value: object, exportName: string): Promise<Plugin | undefined> {
  const isDefault = exportName === 'default';
  // A module often exports its project's tools, or an adapter's class, beside the project or the adapter itself.
  if (typeof value === 'function') {
    return isDefault && typeof value.prototype?.generate === 'function'
      ? fromAdapter(Reflect.construct(value, []))
      : undefined;
  }
  const fields = value as Record<string, unknown>;
  if (isRecord(fields.manifest) && Array.isArray(fields.tools)) return fromProject(value as ToolProject);
  if (typeof fields.generate === 'function') return fromAdapter(value as ProviderAdapter);
  const hasMethods =
    Object.values(fields).some((field) => typeof field === 'function') || 'stream' in fields || 'execute' in fields;
  if (isDefault && !hasMethods && MODE_FIELDS.some((field) => field in fields)) return fromMode(value as ModeConfig);
  if (typeof fields.name !== 'string') return undefined;
  if (typeof fields.stream === 'function') return fromProvider(value as Provider);
  if ('systemPrompt' in fields) return fromMode(value as ModeConfig);
  return isDefault && 'execute' in fields ? fromTool(value as ToolDefinition) : undefined;
}

function plugin(
  kind: string,
  manifest: Partial<Manifest> & { name: string },
  setup: (ctx: PluginContext) => unknown,
): Plugin {
  return { manifest: { version: '1.0.0', apiVersion: 1, kind, ...manifest }, setup };
}

async function fromProject({ manifest, tools, dependencies = {} }: ToolProject): Promise<Plugin> {
  const problems = await problemsWith(toolProjectManifestSchema, manifest);
  if (problems) throw fault('PLUGIN_MANIFEST_INVALID', `The tool project has a bad manifest. ${problems}`);
  const { key, version, description, category } = manifest;
  return plugin('tools', { name: key, version, description, packages: dependencies }, (ctx) => {
    for (const given of tools) {
      const tool = nativeOf(given);
      ctx.add('tools', !tool || tool.category ? tool : withFields(tool, { category }));
    }
  });
}

function nativeOf(tool: ToolDefinition | LemmyTool): ToolDefinition {
  if (isLemmyTool(tool)) return fromLemmyTool(tool);
  return tool?.parameters ? readTool(tool) : tool;
}

function fromTool(tool: ToolDefinition): Plugin {
  return plugin('tools', { name: `${portableName(tool.name)}-tool` }, (ctx) => ctx.add('tools', nativeOf(tool)));
}

async function fromMode(mode: ModeConfig): Promise<Plugin> {
  const missing = modeSchema.required.find((field) => mode[field] === undefined);
  if (missing) throw fault('PLUGIN_EXPORT_INVALID', `It looks like a mode, but has no "${missing}".`);
  return plugin('mode', { name: `${portableName(mode.name)}-mode`, description: mode.description }, (ctx) =>
    ctx.add('modes', mode),
  );
}

function fromProvider(provider: Provider): Plugin {
  return plugin('provider', { name: provider.name }, (ctx) =>
    ctx.add('providers', withFields(provider, { name: ctx.name })),
  );
}

function fromAdapter(adapter: ProviderAdapter): Plugin {
  return plugin('provider', { name: adapter.name || adapter.constructor.name }, (ctx) => {
    ctx.add('providers', bridgeAdapter(ctx.name, adapter));
    ctx.defer(() => adapter.disconnect?.());
  });
}
