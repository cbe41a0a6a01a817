import { unescape as percentDecode } from 'node:querystring';
import { type FetchOptions, fault } from 'toolpack-runtime/plugin';

/** One request of a chain of redirects. */
export interface Hop {
  readonly url: URL;
  readonly method: string;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: FetchOptions['body'];
}

const USER_AGENT = 'Mozilla/5.0 (compatible; toolpack-runtime)';

/** A key can travel under any header name, so only these go on to another origin. */
const HARMLESS_HEADERS = new Set(['accept', 'accept-language', 'content-type', 'range', 'user-agent']);

export function firstHop(url: string, { method = 'GET', headers = {}, body }: FetchOptions): Hop {
  const given = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
  const all = { 'user-agent': USER_AGENT, ...Object.fromEntries(given) };
  return withLoginAsHeader({ url: webUrl(url), method: method.toUpperCase(), headers: all, body });
}

/** The request that a redirect asks for, by the Fetch standard, or nothing if the response is not a redirect. */
export function nextHop(hop: Hop, status: number, location: string | null): Hop | undefined {
  if (location === null || ![301, 302, 303, 307, 308].includes(status)) return undefined;
  // Header values arrive one byte to a character, and browsers read this one as UTF-8.
  const url = webUrl(Buffer.from(location, 'latin1').toString(), hop.url);
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  const isKept = ([name]: [string, string]): boolean =>
    (url.origin === hop.url.origin || HARMLESS_HEADERS.has(name)) && !(becomesGet && name.startsWith('content-'));
  const headers = Object.fromEntries(Object.entries(hop.headers).filter(isKept));
  return withLoginAsHeader(becomesGet ? { url, headers, method: 'GET' } : { ...hop, url, headers });
}

function webUrl(written: string, base?: URL): URL {
  const url = URL.parse(written, base?.href);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  const subject = base ? `${base.host} redirects to "${written}", which` : `"${written}"`;
  throw fault('URL_INVALID', `${subject} is not a URL that begins with http:// or https://.`);
}

function withLoginAsHeader(hop: Hop): Hop {
  const { username, password } = hop.url;
  if (!username && !password) return hop;
  const login = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  const url = Object.assign(new URL(hop.url), { username: '', password: '' });
  return { ...hop, url, headers: { authorization: `Basic ${login}`, ...hop.headers } };
}
