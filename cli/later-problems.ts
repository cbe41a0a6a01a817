import { stat } from 'node:fs/promises';
import type { Kernel, Run, RunOutcome } from 'toolpack-runtime/plugin';
import { didYouMean, expandVariables, fault, merge, messageOf, userEntry } from 'toolpack-runtime/plugin';
import { compileSchema } from '../kit/validation.js';
import { missingPackages } from '../sdk/built-ins/heavy-packages.js';
import type { ToolpackConfig } from '../sdk/engine/config.js';
import type { Engine } from '../sdk/engine/engine.js';
import { checkLayers, type Layer } from '../sdk/engine/layers.js';

/** The faults that let a runtime start, and would show only in a run or on a server. */
export async function* laterProblems(engine: Engine, layers: readonly Layer[]): AsyncGenerator<unknown> {
  const { kernel } = engine;
  yield* unsetVariables(layers);
  yield* missingWorkspace(engine.session.workspaceRoot);
  yield* missingPackages(kernel);
  yield* missingDefaults(kernel);
  yield* missingFallbacks(kernel);
  yield* unfitSchemas(kernel);
  yield* await exceededCaps(engine);
  yield* misspeltInModes(kernel);
}

/** A check does not load the plugins that fill these in, since they would open the store and might migrate it. */
async function* unsetVariables(layers: readonly Layer[]): AsyncGenerator<unknown> {
  // The start-up has reported the fields that this leaves out.
  const sound = await checkLayers(layers, () => {});
  const { server, dataPath, cluster } = sound.reduce<ToolpackConfig>((all, { config }) => merge(all, config), {});
  for (const [field, value] of [
    ...(server?.tokens ?? []).map(({ token }) => ['server.tokens', token]),
    cluster ? ['cluster.postgresUrl', cluster.postgresUrl] : ['dataPath', dataPath],
    ['cluster.temporalAddress', cluster?.temporalAddress],
    ['cluster.apiKey', cluster?.apiKey],
  ]) {
    try {
      expandVariables(value ?? '', process.env);
    } catch (error) {
      yield fault('CONFIG_INVALID', `"${field}" cannot be filled in. ${messageOf(error)}`);
    }
  }
}

async function* missingWorkspace(root: string): AsyncGenerator<unknown> {
  const stats = await stat(root).catch(() => undefined);
  if (!stats?.isDirectory()) yield fault('CONFIG_INVALID', `"workspaceRoot" is ${root}, which is not a folder.`);
}

function* missingDefaults(kernel: Kernel): Generator<unknown> {
  for (const lookUp of [
    () => kernel.use('modes').resolve(kernel),
    () => kernel.use('models').defaultProvider(kernel),
  ]) {
    try {
      lookUp();
    } catch (error) {
      yield error;
    }
  }
}

function* missingFallbacks(kernel: Kernel): Generator<unknown> {
  if (!kernel.plugins.list().some(({ services }) => services.includes('fallbackProviders'))) return;
  const providers = kernel.items('providers');
  for (const name of kernel.use('fallbackProviders').filter((name) => !providers.has(name))) {
    const advice = didYouMean(name, providers.keys(), { orList: true }) || ' Add it under "providers".';
    yield fault('PROVIDER_NOT_FOUND', `retry.fallbacks names "${name}", but there is no such provider.${advice}`);
  }
}

async function* unfitSchemas(kernel: Kernel): AsyncGenerator<unknown> {
  const tools = [...kernel.items('tools').values()];
  for (const { name, parameters } of tools) {
    const error = await compileSchema(parameters, { fillDefaults: true }).then(() => undefined, messageOf);
    if (error) yield fault('TOOL_INVALID', `The "parameters" of "${name}" are not a valid JSON Schema: ${error}`);
  }
  for (const provider of kernel.items('providers').values()) {
    for (const problem of provider.checkTools?.(tools) ?? [])
      yield fault('TOOL_INVALID', `${provider.name}: ${problem}`);
  }
}

/** The tool-search plugin keeps to a cap. Without it, a trial request shows what the other plugins leave. It is not sent. */
async function exceededCaps(engine: Engine): Promise<unknown[]> {
  const { kernel } = engine;
  if (kernel.plugins.list().some(({ name }) => name === 'tool-search')) return [];
  const entries = [userEntry('Hello')];
  const loaded = kernel.items('tools').size;
  const problems: unknown[] = [];
  const advice = 'Enable the tool-search plugin, or narrow tools.enabledTools.';
  for (const { name, maxTools = loaded } of kernel.items('providers').values()) {
    if (maxTools >= loaded) continue;
    const perform = async (run: Run): Promise<RunOutcome> => {
      const request = { provider: name, model: '', system: '', entries, toolChoice: 'auto' } as const;
      const shown = (await run.call('modelRequest', { ...request, tools: run.tools })).tools.length;
      if (shown <= maxTools) return { text: '', finishReason: 'stop' };
      throw fault('CONFIG_INVALID', `"${name}" takes ${maxTools} tools at most, but would get ${shown}. ${advice}`);
    };
    // That purpose keeps compaction from asking the provider's server for its context window.
    await engine.run({ entries, purpose: 'summary', perform }).catch((error: unknown) => problems.push(error));
  }
  return problems;
}

/** A misspelt block leaves the real tool permitted. */
function* misspeltInModes(kernel: Kernel): Generator<unknown> {
  const tools = new Set(kernel.items('tools').keys());
  const categories = new Set([...kernel.items('tools').values()].flatMap(({ category }) => category ?? []));
  for (const name of kernel.items('modes').keys()) {
    const mode = kernel.use('modes').resolve(kernel, name);
    for (const [kind, known, listed] of [
      ['tool', tools, [mode?.allowedTools, mode?.blockedTools]],
      ['category', categories, [mode?.allowedToolCategories, mode?.blockedToolCategories]],
    ] as const) {
      for (const item of listed.flatMap((items) => items ?? [])) {
        const hint = !known.has(item) && didYouMean(item, known);
        if (hint)
          yield fault('TOOL_INVALID', `The mode "${name}" names "${item}", but there is no such ${kind}.${hint}`);
      }
    }
  }
}
