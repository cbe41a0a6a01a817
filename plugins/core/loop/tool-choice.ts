import { type Run, type ToolChoice, textOf } from 'toolpack-runtime/plugin';

const VERBS =
  'read|open|list|show|find|search|look up|write|create|make|add|edit|change|update|fix|replace|rename|move|copy|' +
  'delete|remove|run|execute|install|build|commit|deploy|fetch|download|browse|get|post|put';
const OBJECTS =
  'files?|folders?|director(?:y|ies)|repo(?:sitory)?|code(?:base)?|commands?|scripts?|tests?|branch|changes|' +
  'database|table|web|internet|online|site|page|url|api|request';
/** A URL, or both an action and something that tools work on. */
const ACTION = new RegExp(`\\b(?:${VERBS})\\b[^\\n]{0,80}?(?:\\b(?:${OBJECTS})\\b|\\w[./]\\w|\`)|https?://`, 'i');

/** The tool choice of a run's first round. The caller's own choice beats the policy. */
export function firstToolChoice(run: Run, policy: 'auto' | 'required' | 'required_for_actions'): ToolChoice {
  if (run.settings.toolChoice) return run.settings.toolChoice;
  // A history that ends with a tool result has had its first round.
  const last = run.entries.at(-1);
  if (policy === 'auto' || last?.role !== 'user') return 'auto';
  const prompt = textOf(last);
  // The middle of a long prompt is pasted material.
  const ends = prompt.length > 4000 ? `${prompt.slice(0, 2000)}\n${prompt.slice(-2000)}` : prompt;
  return policy === 'required' || ACTION.test(ends) ? 'required' : 'auto';
}
