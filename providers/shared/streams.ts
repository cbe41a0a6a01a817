import { createParser } from 'eventsource-parser';
import { ConnectionError, isRecord, type ReplyEnd, type Source, TimeoutError } from 'toolpack-runtime/plugin';
import type { Http } from './http.js';
import type { HttpResponse } from './transport.js';

/** Keep-alives say that a model is still thinking, which earns it this many times the usual patience. */
const KEEP_ALIVE_FACTOR = 6;

/** Turns the events of one protocol into one reply. */
export interface Decoder<Event> {
  /** Returns true for the last event of the stream. */
  take(event: Event): boolean | void;
  /** How the reply ended, or nothing if the server has not said. `sawDone` tells of a closing `[DONE]`. */
  end(sawDone: boolean): ReplyEnd | undefined;
}

/** The page that a citation or a search result names, if it names one. */
export function sourceOf(item: unknown): Source[] {
  if (!isRecord(item)) return [];
  const { uri, url = uri, title } = item;
  return typeof url === 'string' ? [{ url, ...(typeof title === 'string' && { title }) }] : [];
}

/** Reads a stream of server-sent events that each hold JSON. */
export async function readEvents<Event>(
  http: Http,
  response: HttpResponse,
  decoder: Decoder<Event>,
): Promise<ReplyEnd> {
  let isOver = false;
  let sawDone = false;
  // An error may come as bare JSON, in place of the stream or in the middle of it.
  let stray = '';
  let hasNews = false;
  let lastNews = performance.now();
  const take = (json: string): void => {
    const event = json.trim() && http.parse<Event | null>(json);
    if (event) isOver = decoder.take(event) === true;
    hasNews ||= Boolean(event) && (event as { type?: unknown }).type !== 'ping';
  };
  const parser = createParser({
    onEvent({ data }) {
      if (isOver) return;
      if (data === '[DONE]') isOver = sawDone = true;
      else take(data);
    },
    onError({ line = '' }) {
      stray += line;
    },
  });
  await http.read(response, (text) => {
    parser.feed(text);
    if (hasNews) [hasNews, lastNews] = [false, performance.now()];
    else if (performance.now() - lastNews > http.idleTimeoutMs * KEEP_ALIVE_FACTOR) throw onlyKeptAlive(http);
    return isOver;
  });
  if (!isOver) {
    // One newline ends a stray last line, but not an event that was cut off.
    parser.feed('\n');
    if (/^\s*[{<]/.test(stray)) take(stray);
  }
  return ended(http, decoder.end(sawDone));
}

/** Reads a stream with one JSON value a line. */
export async function readLines<Event>(http: Http, response: HttpResponse, decoder: Decoder<Event>): Promise<ReplyEnd> {
  let partial = '';
  const isLast = (line: string): boolean => line.trim() !== '' && decoder.take(http.parse(line)) === true;
  await http.read(response, (text) => {
    const lines = text.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    return lines.some(isLast);
  });
  if (partial.endsWith('}')) isLast(partial);
  return ended(http, decoder.end(false));
}

function ended(http: Http, end: ReplyEnd | undefined): ReplyEnd {
  if (!end) throw new ConnectionError(`"${http.provider}" ended its stream before the reply was complete.`);
  return end;
}

function onlyKeptAlive({ provider, idleTimeoutMs }: Http): TimeoutError {
  const limit = `${KEEP_ALIVE_FACTOR} times providers.${provider}.idleTimeoutMs`;
  return new TimeoutError(`"${provider}" sent only keep-alives for ${idleTimeoutMs * KEEP_ALIVE_FACTOR} ms, ${limit}.`);
}
