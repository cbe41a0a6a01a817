import { textOf } from '../../schemas/entries.js';
import type { ToolChoice } from '../../schemas/provider.js';
import type { Run } from '../../schemas/run.js';
import { namesAction } from '../../schemas/support/intent.js';

/** The tool choice of a run's first round. The caller's own choice beats the policy. */
export function firstToolChoice(run: Run, policy: 'auto' | 'required' | 'required_for_actions'): ToolChoice {
  if (run.settings.toolChoice) return run.settings.toolChoice;
  // A history that ends with a tool result has had its first round.
  const last = run.entries.at(-1);
  if (policy === 'auto' || last?.role !== 'user') return 'auto';
  return policy === 'required' || namesAction(textOf(last)) ? 'required' : 'auto';
}
