import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';
import type { Grant } from '../shared/rpc.js';
import type { Credentials } from '../shared/server.js';
import type { Config } from './settings.js';

export const isAnonymous = ({ tokens, authenticate }: Config): boolean => tokens.length === 0 && !authenticate;

const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

function tokenOf({ tokens }: Config, { headers }: Credentials): Config['tokens'][number] | undefined {
  const offered = digest(/^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1] ?? '');
  return tokens.find(({ token }) => timingSafeEqual(digest(token), offered));
}

/** Whether the config alone lets this client in. */
export const isListed = (config: Config, credentials: Credentials): boolean =>
  isAnonymous(config) || tokenOf(config, credentials) !== undefined;

export async function authenticate(config: Config, credentials: Credentials): Promise<Grant | undefined> {
  const { context } = credentials;
  if (isAnonymous(config)) return { containers: '*', context };

  const known = tokenOf(config, credentials);
  if (known) {
    const { containers, admin } = known;
    return { containers: containers.includes('*') ? '*' : containers, admin, context };
  }
  const grant = await config.authenticate?.(credentials);
  if (!grant) return undefined;
  if (grant.containers !== '*' && !Array.isArray(grant.containers))
    throw new TypeError('"authenticate" must return { containers: [...] } or null.');
  return { containers: grant.containers, admin: grant.admin === true, context: grant.context ?? context };
}

export function isLoopback(host = ''): boolean {
  const address = host.replace(/^\[|\]$/g, '');
  const family = isIP(address);
  if (family === 0) return /(^|\.)localhost$/i.test(address);
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return loopback.check(address, family === 4 ? 'ipv4' : 'ipv6');
}

/** Only browsers send an `Origin`, and any page can make one connect. */
export function isOriginAllowed({ origin, host }: IncomingHttpHeaders, config: Config): boolean {
  if (origin === undefined) return true;
  const page = URL.parse(origin);
  if (!page) return false;
  if (isLoopback(page.hostname) || config.allowedOrigins.some((allowed) => new URL(allowed).origin === page.origin))
    return true;
  // A site can point its own name at this machine, and would then need nothing else to get into an anonymous server.
  return !isAnonymous(config) && page.host === host?.toLowerCase();
}
