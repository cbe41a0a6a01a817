import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import type { Hit, SearchDocument } from '../shared/text-search.js';

/** English function words, and the courtesies that requests are wrapped in. */
const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about above after again against all also am an and any are as at be because been before being below between both but by
  can could d did do does doing down during each few for from further had has have having he hello help her here hers hey hi
  him his how i if in into is it its itself just let like ll m may me might more most much must my myself need no nor not of
  off on once only or other our ours out over own please re s same shall she should so some such t than thank thanks that the
  their theirs them then there these they this those through to too under until up us ve very want was we were what when where
  which while who whom why will with would you your yours`.split(/\s+/),
);

/**
 * Splits at punctuation and inside camelCase, so that `fs.read_file` and `readFile` both hold "read".
 * Chinese and Japanese have no spaces, so each of their characters is a word.
 */
function tokenize(text: string): string[] {
  const spaced = text
    .normalize('NFKC')
    .replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, '$1$3 $2$4')
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, ' $& ');
  return spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

function processTerm(term: string): string | undefined {
  const word = term.toLowerCase();
  return STOP_WORDS.has(word) ? undefined : stemmer(word);
}

/** BM25 over the words of each document's name, description and category. */
export function indexKeywords<Document extends SearchDocument>(
  documents: readonly Document[],
): (query: string) => Hit<Document>[] {
  const index = new MiniSearch({ fields: ['text'], tokenize, processTerm });
  index.addAll(
    documents.map(({ name, description, category = '' }, id) => ({
      id,
      text: `${name} ${name} ${description} ${category}`,
    })),
  );
  return (query) =>
    index
      .search(query, { prefix: (term) => term.length > 3 })
      // MiniSearch multiplies by the number of words matched, which favours long documents on wordy queries.
      .map(({ id, score, queryTerms }) => ({ document: documents[id] as Document, score: score / queryTerms.length }))
      .sort((a, b) => b.score - a.score);
}
