// Guesses at what a prompt wants, from its start and its end. They choose how the model is asked.

const VERBS =
  'read|open|list|show|find|search|look up|write|create|make|add|edit|change|update|fix|replace|rename|move|copy|' +
  'delete|remove|run|execute|install|build|commit|deploy|fetch|download|browse|get|post|put';
const ASKS_FOR_IT =
  /\b(?:please|(?:can|could|would|will) you|i (?:want|need)|let's)\b(?!,? (?:please )?(?:tell|explain|describe|to know))/i;
const ORDER = new RegExp(`(?:^|[.!?\\n] *|\\b(?:and|then) )(?:${VERBS})\\b`, 'i');
const TALK =
  /[?？؟]|^\W*(?:what|who|when|where|which|why|how|is|are|does|tell|explain|describe|say|hi|hello|hey|thanks|thank you)\b/i;
const FILE_VERBS = 'read|open|edit|rename|move|copy|delete|remove|run|execute|fetch|download';
/** The file has to be what the verb acts on: "a haiku about node.js" names none. */
const FILE_WORK = new RegExp(
  `\\b(?:(?:${VERBS}) (?:the |a )?(?:new )?file|(?:${FILE_VERBS})(?: the)?) ["'\`]?(?:[\\w./-]+\\.[a-z]\\w{1,4}\\b|https?://)`,
  'i',
);

const ends = (prompt: string): string =>
  (prompt.length > 4000 ? `${prompt.slice(0, 2000)}\n${prompt.slice(-2000)}` : prompt).trim();

const isOrder = (text: string): boolean => ASKS_FOR_IT.test(text) || ORDER.test(text);

/** Whether words alone could satisfy the prompt. When in doubt, no. */
export const isJustTalk = (prompt: string): boolean => TALK.test(ends(prompt)) && !isOrder(ends(prompt));

/** Whether the prompt is an order to act on a particular file or URL, which no model can reach without a tool. */
export const ordersFileWork = (prompt: string): boolean => FILE_WORK.test(ends(prompt)) && isOrder(ends(prompt));
