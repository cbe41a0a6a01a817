// Guesses at what a prompt wants, from its English words. Only its start and its end are read.

const VERBS =
  'read|open|list|show|find|search|look up|write|create|make|add|edit|change|update|fix|replace|rename|move|copy|' +
  'delete|remove|run|execute|install|build|commit|deploy|fetch|download|browse|get|post|put';
const OBJECTS =
  'files?|folders?|director(?:y|ies)|repo(?:sitory)?|code(?:base)?|commands?|scripts?|tests?|branch|changes|' +
  'database|table|web|internet|online|site|page|url|api|request';
const ACTION = new RegExp(`\\b(?:${VERBS})\\b[^\\n]{0,80}?(?:\\b(?:${OBJECTS})\\b|\\w[./]\\w|\`)|https?://`, 'i');

const ASKS_FOR_IT =
  /\b(?:please|(?:can|could|would|will) you|i (?:want|need)|let's)\b(?!,? (?:please )?(?:tell|explain|describe|to know))/i;
const ORDER = new RegExp(`(?:^|[.!?\\n] *|\\b(?:and|then) )(?:${VERBS})\\b`, 'i');
const TALK =
  /[?？؟]|^\W*(?:what|who|when|where|which|why|how|is|are|does|tell|explain|describe|say|hi|hello|hey|thanks|thank you)\b/i;

const ends = (prompt: string): string =>
  prompt.length > 4000 ? `${prompt.slice(0, 2000)}\n${prompt.slice(-2000)}` : prompt;

/** Whether the prompt has a URL, or names both an action and something that tools work on. */
export const namesAction = (prompt: string): boolean => ACTION.test(ends(prompt));

/** Whether words alone could satisfy the prompt. When in doubt, no. */
export function isJustTalk(prompt: string): boolean {
  const text = ends(prompt).trim();
  return TALK.test(text) && !ASKS_FOR_IT.test(text) && !ORDER.test(text);
}
