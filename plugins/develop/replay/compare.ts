import { isRecord } from 'toolpack-runtime/plugin';
import { mapTexts } from './portable.js';

const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}';
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?';
const TIME = '(?:[T ]\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?(?:Z|[+-]\\d\\d:?\\d\\d)?)?';

/** UUIDs and dates. */
const CHANGING = [
  '[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}',
  `\\d{4}-\\d\\d-\\d\\d${TIME}`,
  `${WEEKDAY}(?:${MONTH} \\d\\d?,?|\\d\\d? ${MONTH}) \\d{4}${TIME}`,
];

const SHOWN_BEFORE = 40;
const SHOWN = 200;

export interface Difference {
  readonly path: string;
  readonly recorded: unknown;
  readonly actual: unknown;
}

/** Compares what was recorded with what happens now, apart from line endings and the texts that change every time. */
export class Comparer {
  readonly #changing: RegExp;

  constructor(ignore: readonly string[]) {
    this.#changing = new RegExp([...ignore, ...CHANGING].map((source) => `(?:${source})`).join('|'), 'g');
  }

  *differences(recorded: unknown, actual: unknown, path = ''): Generator<Difference> {
    if (recorded === actual) return;
    if (typeof recorded === 'string' && typeof actual === 'string') {
      const [was, is] = [this.#masked(recorded), this.#masked(actual)];
      if (was !== is) yield { path, recorded: was, actual: is };
    } else if (Array.isArray(recorded) && Array.isArray(actual)) {
      for (let index = 0; index < Math.max(recorded.length, actual.length); index++)
        yield* this.differences(recorded[index], actual[index], `${path}[${index}]`);
    } else if (isRecord(recorded) && isRecord(actual) && Object.keys(recorded).some((key) => key in actual)) {
      for (const key of new Set([...Object.keys(recorded), ...Object.keys(actual)]))
        yield* this.differences(recorded[key], actual[key], path ? `${path}.${key}` : key);
    } else if (JSON.stringify(recorded) !== JSON.stringify(actual)) yield { path, recorded, actual };
  }

  agree(recorded: unknown, actual: unknown): boolean {
    return this.differences(recorded, actual).next().done === true;
  }

  /** Where an answer quotes an id or a date of its recorded question, it now quotes that of the actual one. */
  bringUpToDate<Answer>(answer: Answer, recorded: unknown, actual: unknown): Answer {
    const now = new Map(this.#changes(recorded, actual));
    return mapTexts(answer, (text) => text.replace(this.#changing, (found) => now.get(found) ?? found));
  }

  #changes(recorded: unknown, actual: unknown): [was: string, is: string][] {
    if (recorded === actual || !recorded || !actual) return [];
    if (typeof recorded !== 'string')
      return Object.entries(recorded).flatMap(([key, item]) => this.#changes(item, Reflect.get(Object(actual), key)));
    const found = String(actual).match(this.#changing) ?? [];
    return (recorded.match(this.#changing) ?? []).map((was, index) => [was, found[index] ?? was]);
  }

  #masked(text: string): string {
    return text.replaceAll('\r\n', '\n').replace(this.#changing, '{{any}}');
  }
}

/** Shows both sides from just before they part. */
export function describe({ path, recorded, actual }: Difference): string {
  const [was = '(nothing)', is = '(nothing)'] = [recorded, actual].map((side) => JSON.stringify(side));
  let parting = 0;
  while (parting < was.length && was[parting] === is[parting]) parting++;
  const from = Math.max(0, parting - SHOWN_BEFORE);
  const show = (text: string): string =>
    `${from > 0 ? '…' : ''}${text.slice(from, from + SHOWN)}${text.length > from + SHOWN ? '…' : ''}`;
  return `at ${path}:\n  recorded: ${show(was)}\n  now:      ${show(is)}`;
}
