import { fault, messageOf } from '../schemas/errors.js';
import type { Kernel } from '../schemas/kernel.js';
import type { Run, RunOutcome } from '../schemas/run.js';
import { didYouMean, suggestOneOf } from '../schemas/support/suggest.js';
import { compileSchema } from '../schemas/support/validation.js';
import type { Engine } from '../sdk/engine/engine.js';

/** The faults that let a runtime start, and would show only in a run. */
export async function* laterProblems(engine: Engine): AsyncGenerator<unknown> {
  const { kernel } = engine;
  yield* missingDefaults(kernel);
  yield* missingFallbacks(kernel);
  yield* unfitSchemas(kernel);
  yield* await exceededCaps(engine).catch((error: unknown) => [error]);
  yield* misspeltModeTools(kernel);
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
    const advice = suggestOneOf(name, providers.keys()) || ' Add it under "providers".';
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

/** The tool-search plugin keeps a request under the cap. Without it, a model is shown every permitted tool. */
async function exceededCaps(engine: Engine): Promise<unknown[]> {
  const { kernel } = engine;
  if (kernel.plugins.list().some(({ name }) => name === 'tool-search')) return [];
  let permitted = 0;
  const perform = async (run: Run): Promise<RunOutcome> => {
    permitted = run.tools.length;
    return { text: '', finishReason: 'stop' };
  };
  await engine.run({ entries: [], perform });
  const advice = 'Enable the tool-search plugin, or narrow tools.enabledTools.';
  return [...kernel.items('providers').values()]
    .filter(({ maxTools = permitted }) => maxTools < permitted)
    .map(({ name, maxTools }) =>
      fault('CONFIG_INVALID', `"${name}" takes ${maxTools} tools at most, but ${permitted} are permitted. ${advice}`),
    );
}

/** A misspelt block leaves the real tool permitted. */
function* misspeltModeTools(kernel: Kernel): Generator<unknown> {
  const tools = kernel.items('tools');
  for (const name of kernel.items('modes').keys()) {
    const { allowedTools = [], blockedTools = [] } = kernel.use('modes').resolve(kernel, name) ?? {};
    for (const unknown of [...allowedTools, ...blockedTools].filter((tool) => !tools.has(tool))) {
      const hint = didYouMean(unknown, tools.keys());
      if (hint) yield fault('TOOL_INVALID', `The mode "${name}" names "${unknown}", but there is no such tool.${hint}`);
    }
  }
}
