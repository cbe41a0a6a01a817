/** Wordings that mean nothing else, whatever the status. */
const CERTAIN =
  /context_length_exceeded|request_too_large|prompt (is )?too long|maximum (context|prompt) length|too large for model with|exceeds? (the )?(\w+ )?context (window|size|length|limit)|context (window|size|length) (has been )?exceed|input token count.*exceeds the maximum/i;

const SUBJECT = /\btokens?\b|context|\bprompt\b|\binputs?\b(?![[.])|messages\b(?![[.])|conversation|history/i;
const EXCESS =
  /too (long|large|big|many)|exceed|overflow|(long|larg|great)er than|limit\b|reduce|shorten|not fit|n't fit|range of/i;
/** Other limits that are worded alike. */
const OTHER_LIMIT =
  /image|pixel|\btools?\b|schema|rate.?limit|throttl|please wait|concurren|input should be|string too long|quota|per (minute|day)|deadline|(max|output|completion)[_ ]?tokens/i;

/** Whether a failure says that the conversation is too long. Every server has words of its own for that. */
export function isOverflow(status: number, words: string): boolean {
  if (status === 413 || (status !== 429 && CERTAIN.test(words))) return true;
  // A summary cannot be taken back, so a guess is not enough for a failure that may pass.
  if (status !== 400 && status !== 422) return false;
  return SUBJECT.test(words) && EXCESS.test(words) && !OTHER_LIMIT.test(words);
}
