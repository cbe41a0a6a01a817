import type { Infer, Plugin, ToolDefinition, ToolOutput } from 'toolpack-runtime/plugin';
import { lineageOf, object, problemsWith, text, userEntry } from 'toolpack-runtime/plugin';
import { pack } from '../shared/pack.js';
import { offerModes, settingsIn } from './named-modes.js';

const MAX_DEPTH = 3;
const BRIEF =
  'You are a sub-agent. Nobody can answer your questions, and only your last message is passed on, so make it a complete report.';

const parameters = object({
  description: text('The job in a few words'),
  prompt: text('All that the sub-agent needs to know', { minLength: 1 }),
});
type Job = Infer<typeof parameters> & { mode?: unknown };

export const taskTool: ToolDefinition = {
  name: 'Task',
  category: 'productivity',
  description:
    'Hand a self-contained job to a sub-agent, which has your tools but none of this conversation, and get its report. ' +
    `Several can run at once, and they can nest ${MAX_DEPTH} deep.`,
  // Each call of the sub-agent meets the policy by itself.
  effects: [],
  timeoutMs: 0,
  parameters,
  // Which modes there are depends on the run, so `mode` is checked when it is used.
  async parse({ mode, ...job }) {
    const problems = await problemsWith(parameters, job);
    if (problems) throw new Error(problems);
    return mode ? { ...job, mode } : job;
  },
  async execute({ description, prompt, mode }: Job, { run, signal, callId }): Promise<ToolOutput> {
    if (lineageOf(run).filter(({ settings }) => settings.task !== undefined).length >= MAX_DEPTH) {
      throw new Error(`Sub-agents nest at most ${MAX_DEPTH} deep. Do this job yourself.`);
    }
    const isNested = run.settings.task !== undefined;
    const system = isNested ? run.settings.system : [run.settings.system, BRIEF].filter(Boolean).join('\n\n');
    const runTools = run.settings.runTools?.filter(({ category }) => category !== 'meta');
    const settings = {
      task: description,
      system,
      runTools,
      direct: true,
      ...(mode !== undefined && settingsIn(mode, run)),
    };
    const {
      text: report,
      limitReached,
      finishReason,
    } = await run.spawn({ entries: [userEntry(prompt)], settings, signal });

    const cutShort = limitReached ?? (finishReason === 'stop' ? undefined : finishReason);
    return {
      type: 'tool_output',
      content: cutShort ? `The sub-agent was cut short (${cutShort}). Its last message:\n${report}` : report,
      value: { task_id: callId, status: cutShort ? 'incomplete' : 'completed', agent_response: report },
    };
  },
};

const { manifest, setup } = pack({
  name: 'task-tools',
  description: 'Sub-agents',
  category: 'productivity',
  isOptional: true,
  tools: [taskTool],
});

const plugin: Plugin = {
  manifest,
  setup(ctx, config) {
    setup(ctx, config);
    ctx.tap('modelRequest', (request, run) => offerModes(request, run, taskTool));
  },
};
export default plugin;

declare module 'toolpack-runtime/plugin' {
  interface RunSettings {
    /** On a sub-agent's run, the description of its job. */
    readonly task?: string;
  }
}
