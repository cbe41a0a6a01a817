import { textOf } from '../../schemas/entries.js';
import type { ToolChoice } from '../../schemas/provider.js';
import type { Run } from '../../schemas/run.js';

const VERBS =
  'read|open|list|show|find|search|look up|write|create|make|add|edit|change|update|fix|replace|rename|move|copy|' +
  'delete|remove|run|execute|install|build|commit|deploy|fetch|download|browse|get|post|put';
const OBJECTS =
  'files?|folders?|director(?:y|ies)|repo(?:sitory)?|code(?:base)?|commands?|scripts?|tests?|branch|changes|' +
  'database|table|web|internet|online|site|page|url|api|request';
const ACTION = new RegExp(`\\b(?:${VERBS})\\b[^\\n]{0,80}?(?:\\b(?:${OBJECTS})\\b|\\w[./]\\w|\`)|https?://`, 'i');

/** The tool choice of a run's first round. The caller's own choice beats the policy. */
export function firstToolChoice(run: Run, policy: 'auto' | 'required' | 'required_for_actions'): ToolChoice {
  if (run.settings.toolChoice) return run.settings.toolChoice;
  // A history that ends with a tool result has had its first round.
  const last = run.entries.at(-1);
  if (policy === 'auto' || last?.role !== 'user') return 'auto';
  return policy === 'required' || ACTION.test(textOf(last)) ? 'required' : 'auto';
}
