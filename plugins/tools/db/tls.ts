import { readFile } from 'node:fs/promises';
import type { SslOptions } from 'mysql2';

// Each client spells TLS in its own way, and a driver that meets another's spelling logs in without it.
const ABOUT_TLS = /ssl|tls/i;
const SWITCHES = ['ssl', 'tls', 'sslmode', 'usessl', 'requiressl'];
const OFF = /^(false|0|no|off|disabled?)$/i;
const OPTIONAL = /^(allow|prefer(red)?)$/i;
const UNVERIFIED = /^(required?|no.verify|skip.verify|accept_invalid_certs)$/i;

/** A URL's options about TLS. Names are in lower case and without separators, so `ssl-mode` is `sslmode`. */
function optionsOf(url: string): [name: string, value: string][] {
  return [...new URLSearchParams(url.split(/\?(.*)/s)[1])]
    .filter(([name, value]) => ABOUT_TLS.test(name) && (value !== '' || name === 'ssl'))
    .map(([name, value]) => [name.toLowerCase().replace(/[-_]/g, ''), value]);
}

/** Any option about TLS demands it, unless TLS is switched off by name. */
export function demandsTls(url: string): boolean {
  const options = optionsOf(url);
  const demands = options.filter(([, value]) => !OFF.test(value) && !OPTIONAL.test(value));
  const isSwitchedOff = options.some(([name, value]) => SWITCHES.includes(name) && OFF.test(value));
  return demands.some(([name]) => SWITCHES.includes(name) || !isSwitchedOff);
}

/** Moves a URL's options about TLS into mysql2's `ssl`, with the meaning that MySQL's own client gives them. */
export async function mysqlSettingsOf(url: string): Promise<{ uri: string; ssl?: string | SslOptions }> {
  const bare = new URL(url);
  for (const name of [...bare.searchParams.keys()]) if (ABOUT_TLS.test(name)) bare.searchParams.delete(name);
  if (!demandsTls(url)) return { uri: bare.href };

  const { ssl: own = '', ...given } = Object.fromEntries(optionsOf(url));
  // mysql2's own forms are an object and the name of its one profile.
  if (own === 'Amazon RDS') return { uri: bare.href, ssl: own };
  const written: SslOptions | undefined = own.startsWith('{') ? JSON.parse(own) : undefined;
  if (written && Object.keys(given).length === 0) return { uri: bare.href, ssl: written };

  const files = [given.sslca ?? given.sslrootcert, given.sslcert, given.sslkey];
  const [ca, cert, key] = await Promise.all(files.map((file) => (file ? readFile(file) : undefined)));
  const mode = given.sslaccept ?? given.sslmode ?? given.tls ?? own;
  const rejectUnauthorized = Boolean(ca ?? written) || !UNVERIFIED.test(mode);
  const verifyIdentity = !UNVERIFIED.test(mode) && !/^verify.ca$/i.test(mode);
  const ssl = { ca, cert, key, rejectUnauthorized, verifyIdentity, ...written };
  return { uri: bare.href, ssl };
}
