import { fault, type Run, type RunEvent } from 'toolpack-runtime/plugin';
import type { UserPart } from '../../plugins/agents/shared/records.js';
import type { Engine } from '../../sdk/engine/engine.js';
import { verdictOn } from '../progress.js';
import { oneLine } from '../terminal.js';
import type { Activity } from './activity.js';
import { type Call, outputIn } from './calls.js';
import { quoted } from './diff.js';
import { attachment } from './prompts.js';
import type { View } from './view.js';

const TOOL = 'exec.run_shell';
/** The context of a run whose call the person has typed. Nothing that a model writes can be this object. */
const TYPED = Object.freeze({});

export const isTyped = (run: Run): boolean => run.context === TYPED && !run.parent;

/** Runs a command of the person's own, and shows its output. Resolves to what the model is to learn of it. */
export async function runTyped(
  command: string,
  engine: Engine,
  { calls }: Activity,
  view: View,
  signal: AbortSignal,
): Promise<{ note: UserPart; hasWorked: boolean }> {
  if (!command) throw fault('USAGE', 'Give a command, as in: !git status');
  const call: Call = { name: '$', input: { command } };
  const onEvent = (event: RunEvent): void => {
    if (event.type === 'tool_progress') call.progress = event.message;
  };
  calls.set(TOOL, call);
  // As a call, so that the sandbox, the policy's denials and the redaction of keys hold for it too.
  const result = await engine
    .callTool(TOOL, { command }, { signal, onEvent, context: TYPED, settings: { mode: null } })
    .finally(() => calls.delete(TOOL));
  if (result.failure) throw fault('USAGE', result.content);

  const { layout } = view;
  const [output, verdict] = [outputIn(result.content), verdictOn(result)];
  if (output) view.print(quoted(output, undefined, layout));
  if (verdict) view.report(layout.paragraph(`✗ ${verdict}`, 'red'));
  else if (!output) view.report(layout.paragraph('✓ no output', 'dim'));
  const note = attachment(`Before this message I ran: ${oneLine(command, 500)}`, result.content);
  return { note, hasWorked: !result.isError && !verdict };
}
