import type { Entry } from 'toolpack-runtime/plugin';
import { alternating } from './mending.js';
import { type Mends, newestMessage, ORDER, type Suspect, suspectsIn } from './parts.js';

const ABOUT_REASONING = /signature|thinking|encrypted|reasoning(?![_.]effort)/i;
const ABOUT_ATTACHMENTS = /image|media|vision|multi-?modal|pixel|pdf|document/i;
const TAKES_NO_IMAGES =
  /supports? (for )?(image|vision|multi)|image(s|_url| inputs?)?['`]? (is|are) (not|only) supported|not a multi|text.only|unknown variant/i;
const LONGEST_SIDE = /(\d{3,5}) ?(?:px|pixels)/;

/** With more attachments than this, a search takes fewer requests than a try without each. */
const MOST_SINGLES = 4;

/** Whether a refusal is of what was said or shown, and not of how the request is put together. */
export const isAboutContent = (words: string): boolean =>
  ABOUT_ATTACHMENTS.test(words) ||
  /policy|filter|flagged|moderat|safety|inappropriate|sensitive|prohibited/i.test(words);

/** What the words of a refusal point to, the likeliest first. */
export async function* guesses(entries: readonly Entry[], words: string): AsyncGenerator<Mends> {
  const newest = newestMessage(entries);
  const suspects = entries.flatMap((entry) => (entry === newest ? [] : suspectsIn(entry)));
  const attachments = suspects.filter(({ kind }) => kind === 'attachment');
  const groups: Suspect[][] = [];

  if (ABOUT_ATTACHMENTS.test(words)) {
    const side = LONGEST_SIDE.exec(words)?.[1];
    if (side) groups.push(await largerThan(Number(side), attachments));
    if (TAKES_NO_IMAGES.test(words)) groups.push(attachments);
    else if (attachments.length <= MOST_SINGLES) groups.push(...attachments.toReversed().map((one) => [one]));
  }
  if (ABOUT_REASONING.test(words)) groups.push(suspects.filter(({ kind }) => kind === 'reasoning'));
  for (const group of groups) if (group.length > 0) yield new Set(group.map(({ key }) => key));

  const ordered = alternating(entries);
  if (ordered.some((entry, index) => entry !== entries[index]) && /role|alternat|turn|system message/i.test(words))
    yield new Set([ORDER]);
}

async function largerThan(side: number, attachments: readonly Suspect[]): Promise<Suspect[]> {
  const { imageMeta } = await import('image-meta');
  return attachments.filter(({ attachment }) => {
    if (attachment?.source.type !== 'data') return false;
    try {
      const { width = 0, height = 0 } = imageMeta(Buffer.from(attachment.source.data, 'base64'));
      return Math.max(width, height) > side;
    } catch {
      return false;
    }
  });
}
