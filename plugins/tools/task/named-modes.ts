import type { ModelRequest, Run, RunSettings, ToolSpec } from 'toolpack-runtime/plugin';
import { choice, didYouMean } from 'toolpack-runtime/plugin';

const choicesOf = (run: Run): readonly string[] => run.settings.modeConfig?.handoffs ?? [];

/** Shows the parameter `mode` only to a run that has modes to choose from. */
export function offerModes(request: ModelRequest, run: Run, task: ToolSpec): ModelRequest | undefined {
  if (choicesOf(run).length === 0) return undefined;
  const mode = choice('The agent to do the job. The default is one like you', choicesOf(run));
  const parameters = { ...task.parameters, properties: { ...(task.parameters.properties as object), mode } };
  return { ...request, tools: request.tools.map((tool) => (tool.name === task.name ? { ...tool, parameters } : tool)) };
}

/** The settings of a sub-agent in that mode. */
export function settingsIn(name: unknown, run: Run): RunSettings {
  const mode = choicesOf(run).find((known) => known === name);
  if (mode === undefined) {
    const advice = didYouMean(String(name), choicesOf(run), { orList: true }) || ' Leave it out.';
    throw new Error(`"mode" cannot be ${JSON.stringify(name)}.${advice}`);
  }
  const { provider, model } = run.use('modes').resolve(run, mode) ?? {};
  return { mode, ...(provider && { provider }), ...(model && { model }) };
}
