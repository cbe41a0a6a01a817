import type { Entry, ModeConfig, Run, ToolDefinition } from 'toolpack-runtime/plugin';
import { callsOf, choice, didYouMean, object } from 'toolpack-runtime/plugin';

const NAME = 'handoff';

export const isHandoff = ({ name, category }: ToolDefinition): boolean => name === NAME && category === 'meta';

/** The tool with which the mode `from` hands over to one of `targets`. */
export function handoffTool(from: string, targets: readonly ModeConfig[]): ToolDefinition {
  const names = targets.map(({ name }) => name);
  const lines = targets.map(({ name, displayName, description = displayName }) => `- ${name}: ${description}`);
  return {
    name: NAME,
    category: 'meta',
    description: ['Hand the conversation to another agent, who goes on in your place.', ...lines].join('\n'),
    effects: [],
    parameters: object({ to: choice('The agent', names) }),
    // The schema is new in every run, and compiling it each time would cost more than the run.
    parse({ to }) {
      if (names.includes(to as string)) return { to };
      throw new Error(`"to" cannot be ${JSON.stringify(to)}.${didYouMean(String(to), names, { orList: true })}`);
    },
    execute(args, { run, callId }) {
      const to = String(args.to);
      if (run.settings.mode !== from) throw new Error(`The conversation has gone to "${run.settings.mode}" already.`);
      switchMode(run, to).emit({ type: 'handoff', from, to, callId });
      return `Handed over. You are now "${to}", and go on with the user's request.`;
    },
  };
}

/** A step speaks for the run whose plan it is, so both change. Returns that run. */
function switchMode(run: Run, mode: string): Run {
  run.configure({ mode });
  return run.purpose === 'step' && run.parent ? switchMode(run.parent, mode) : run;
}

/**
 * Where the handoffs since the user last spoke lead from `start`, for a run that takes up another's work.
 * It goes only where `handoffs` allow, whatever the entries claim. A round with open calls is still in the old mode.
 */
export function modeAfter(
  entries: readonly Entry[],
  start: ModeConfig,
  resolve: (name: string) => ModeConfig | undefined,
): string {
  const turn = entries.slice(entries.findLastIndex(({ role }) => role === 'user') + 1);
  const results = new Map(turn.flatMap((entry) => (entry.role === 'tool' ? [[entry.callId, entry]] : [])));
  let mode = start;
  for (const calls of turn.map(callsOf)) {
    if (!calls.every(({ id }) => results.has(id))) break;
    const call = calls.find(({ id, name }) => name === NAME && !results.get(id)?.isError);
    const to = call && mode.handoffs?.find((name) => results.get(call.id)?.content.includes(`"${name}"`));
    if (to) mode = resolve(to) ?? mode;
  }
  return mode.name;
}
