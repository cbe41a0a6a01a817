import { BlockList, isIP } from 'node:net';
import { once } from 'toolpack-runtime/plugin';

/** Where a connection would go: the name that was asked for, and one address that it resolves to. */
export interface Destination {
  readonly host: string;
  readonly address: string;
  readonly port: number;
}

export type AddressPolicy = (destination: Destination) => boolean;

/** From IANA's special-purpose address registries, plus multicast. */
const SPECIAL_V4 = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
];
const SPECIAL_V6 = ['2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20'];
const NAT64 = '64:ff9b::';

/** Permits public addresses, and any that `allowedHosts` covers. Throws on an entry that it cannot read. */
export function addressPolicy(allowedHosts: readonly string[]): AddressPolicy {
  const isListed = listedIn(allowedHosts);
  // Built on first use, since most programs never fetch, and these take longer than the rest of this plugin's start.
  const routable = once(() => within(['0.0.0.0/0', '2000::/3', `${NAT64}/96`]));
  const special = once(() => within([...SPECIAL_V4, ...SPECIAL_V4.map(behindNat64), ...SPECIAL_V6]));
  return (destination) => (routable()(destination) && !special()(destination)) || isListed(destination);
}

/** Permits only what `allowedHosts` covers. An entry that cannot be read is blamed on `setting`. */
export function listedIn(allowedHosts: readonly string[], setting = 'security.allowedHosts'): AddressPolicy {
  const exceptions = allowedHosts.map((entry) => exceptionFor(entry, setting));
  return (destination) => exceptions.some((covers) => covers(destination));
}

/** A host as names are compared and looked up: in lower case, without an IPv6 address's brackets or a final dot. */
export function bareHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
}

function exceptionFor(written: string, setting: string): AddressPolicy {
  const entry = written.trim();
  if (entry === '*') return () => true;
  try {
    if (isIP(entry.replace(/\/\d+$/, ''))) return within([entry]);
    // Under a scheme of its own a URL keeps port 80, and under http its host is normalised.
    const authority = entry.replace(/^[a-z][\w+.-]*:\/\//i, '');
    const { port } = new URL(`any://${authority}`);
    const name = bareHost(new URL(`http://${authority}`).hostname);
    const isNamed = named(name);
    return (destination) => (port === '' || Number(port) === destination.port) && isNamed(destination);
  } catch {
    throw new Error(`${setting} has "${written}". Write host, host:port, *.domain or address/prefix.`);
  }
}

function named(name: string): AddressPolicy {
  if (name.startsWith('*.')) return ({ host }) => bareHost(host).endsWith(name.slice(1));
  return isIP(name) ? within([name]) : ({ host }) => bareHost(host) === name;
}

/** An IPv4 range also covers its addresses in their IPv6 form, such as ::ffff:127.0.0.1. */
function within(ranges: readonly string[]): AddressPolicy {
  const list = new BlockList();
  for (const range of ranges) {
    const [first = '', prefix] = range.split('/');
    if (prefix === undefined) list.addAddress(first, familyOf(first));
    else list.addSubnet(first, Number(prefix), familyOf(first));
  }
  return ({ address }) => list.check(address, familyOf(address));
}

function behindNat64(range: string): string {
  const [first, prefix] = range.split('/');
  return `${NAT64}${first}/${96 + Number(prefix)}`;
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}
