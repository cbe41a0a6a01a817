// Guesses at what a prompt wants, from its start and its end. They choose how the model is asked.

const VERBS =
  'read|open|list|show|find|search|look up|write|create|make|add|edit|change|update|fix|replace|rename|move|copy|' +
  'delete|remove|run|execute|install|build|commit|deploy|fetch|download|browse|get|post|put';
const ASKS_FOR_IT =
  /\b(?:please|(?:can|could|would|will) you|i (?:want|need)|let's)\b(?!,? (?:please )?(?:tell|explain|describe|to know))/i;
const ORDER = new RegExp(`(?:^|[.!?\\n] *|\\b(?:and|then) )(?:${VERBS})\\b`, 'i');
const TALK =
  /[?？؟]|^\W*(?:what|who|when|where|which|why|how|is|are|does|tell|explain|describe|say|hi|hello|hey|thanks|thank you)\b/i;
/** In lower case only, which leaves out names such as Node.js, and with an extension too long for "e.g". */
const FILE_OR_URL = /(?:^|[\s"'`(])[a-z\d_./-]+\.[a-z][a-z\d]{1,4}\b|https?:\/\//;

const ends = (prompt: string): string =>
  (prompt.length > 4000 ? `${prompt.slice(0, 2000)}\n${prompt.slice(-2000)}` : prompt).trim();

const isOrder = (text: string): boolean => ASKS_FOR_IT.test(text) || ORDER.test(text);

/** Whether words alone could satisfy the prompt. When in doubt, no. */
export const isJustTalk = (prompt: string): boolean => TALK.test(ends(prompt)) && !isOrder(ends(prompt));

/** Whether the prompt is an order about a particular file or URL, which no model can reach without a tool. */
export const ordersFileWork = (prompt: string): boolean => FILE_OR_URL.test(ends(prompt)) && isOrder(ends(prompt));
