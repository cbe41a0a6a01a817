import type { Infer, Run, RunOutcome, ToolCall, ToolSpec } from 'toolpack-runtime/plugin';
import { callsOf, definePlugin, options, STAGE, textOf } from 'toolpack-runtime/plugin';
import { playRound } from './round.js';
import { loopSettings } from './settings.js';
import { firstToolChoice } from './tool-choice.js';

const configSchema = options(loopSettings);
type Config = Infer<typeof configSchema>;

const LAST_WORD = 'You cannot call any more tools. Answer with what you have, and say what is left undone.';

export default definePlugin({
  manifest: {
    name: 'loop',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Asks the model, runs its tool calls, and repeats until it answers',
    requires: { models: '*', executor: '*' },
    configSchema,
  },
  setup(ctx, config) {
    ctx.tap(
      'runResume',
      async (_calls, run) => {
        // An earlier tap may have answered some.
        const ending = await playRound(run, run.openCalls, config);
        return ending && { text: '', ...ending };
      },
      { stage: STAGE.last },
    );
    ctx.tap('runStrategy', (_settings, run) => loop(run, config), { stage: STAGE.last });
  },
});

async function loop(run: Run, config: Config): Promise<RunOutcome> {
  const { maxToolRounds = config.maxToolRounds } = run.settings;
  let toolChoice = firstToolChoice(run, config.toolChoicePolicy);

  for (let round = 0; round < maxToolRounds && !run.settings.limitReached; round++) {
    const question = { system: run.settings.system ?? '', tools: toolsToShow(run), toolChoice };
    const { entry, finishReason } = await run.use('models').ask(run, question);
    await run.commit(entry);

    const calls = callsOf(entry);
    if (calls.length === 0 && !(run.isSteered && finishReason === 'stop')) return { text: textOf(entry), finishReason };
    if (finishReason === 'content_filter')
      return refuse(run, calls, 'The provider withheld the reply.', { text: textOf(entry), finishReason });
    if (toolChoice === 'none' && calls.length > 0)
      return refuse(run, calls, 'Tools are off for this request.', { text: textOf(entry), finishReason: 'stop' });

    const ending = await playRound(run, calls, config);
    if (ending) return { text: textOf(entry), ...ending };

    if (toolChoice !== 'none') toolChoice = 'auto';
    await run.nextRound();
  }
  return lastWord(run);
}

function toolsToShow({ tools, settings: { callerTools } }: Run): readonly ToolSpec[] {
  if (!callerTools) return tools;
  return [...callerTools, ...tools.filter((tool) => !callerTools.some(({ name }) => name === tool.name))];
}

async function lastWord(run: Run): Promise<RunOutcome> {
  const system = [run.settings.system, LAST_WORD].filter(Boolean).join('\n\n');
  const { entry, finishReason } = await run.use('models').ask(run, { system, tools: [], toolChoice: 'none' });
  await run.commit(entry);
  return refuse(run, callsOf(entry), 'A limit on tool calls was reached.', {
    text: textOf(entry),
    finishReason: finishReason === 'tool_calls' ? 'stop' : finishReason,
    limitReached: run.settings.limitReached ?? 'maxToolRounds',
  });
}

/** Some models call tools that they were told not to. Those calls still need results. */
async function refuse(run: Run, calls: readonly ToolCall[], reason: string, outcome: RunOutcome): Promise<RunOutcome> {
  for (const { id, name } of calls) {
    await run.commit({ role: 'tool', callId: id, name, content: `Not run. ${reason}`, isError: true });
  }
  return outcome;
}
