import { lineageOf, object, type ToolDefinition, type ToolOutput, text, userEntry } from 'toolpack-runtime/plugin';
import { pack, tool } from '../shared/pack.js';

const MAX_DEPTH = 3;
const BRIEF =
  'You are a sub-agent. Nobody can answer your questions, and only your last message is passed on, so make it a complete report.';

export const taskTool: ToolDefinition = tool({
  name: 'Task',
  category: 'productivity',
  description:
    'Hand a self-contained job to a sub-agent, which has your tools but none of this conversation, and get its report. ' +
    `Several can run at once, and they can nest ${MAX_DEPTH} deep.`,
  // Each call of the sub-agent meets the policy by itself.
  effects: [],
  timeoutMs: 0,
  parameters: object({
    description: text('The job in a few words'),
    prompt: text('All that the sub-agent needs to know', { minLength: 1 }),
  }),
  async execute({ description, prompt }, { run, signal, callId }): Promise<ToolOutput> {
    if (lineageOf(run).filter(({ settings }) => settings.task !== undefined).length >= MAX_DEPTH) {
      throw new Error(`Sub-agents nest at most ${MAX_DEPTH} deep. Do this job yourself.`);
    }
    const isNested = run.settings.task !== undefined;
    const system = isNested ? run.settings.system : [run.settings.system, BRIEF].filter(Boolean).join('\n\n');
    const runTools = run.settings.runTools?.filter(({ category }) => category !== 'meta');
    const settings = { task: description, system, runTools, direct: true };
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
});

export default pack({
  name: 'task-tools',
  description: 'Sub-agents',
  category: 'productivity',
  isOptional: true,
  tools: [taskTool],
});

declare module 'toolpack-runtime/plugin' {
  interface RunSettings {
    /** On a sub-agent's run, the description of its job. */
    readonly task?: string;
  }
}
