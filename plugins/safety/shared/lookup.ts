import { lookup } from 'node:dns/promises';
import { fault, type Network, type SDKError } from 'toolpack-runtime/plugin';
import { type AddressPolicy, bareHost } from './address-policy.js';

export function admitting(permits: AddressPolicy): Network['admit'] {
  return async (written, port) => {
    const host = bareHost(written);
    const found = await lookup(host, { all: true });
    const addresses = found.filter(({ address }) => permits({ host, address, port }));
    const [first] = addresses;
    if (!first) throw hostNotAllowed(host, port);
    return (_host, { all }, answer) =>
      process.nextTick(() => (all ? answer(null, addresses) : answer(null, first.address, first.family)));
  };
}

/** As `security.allowedHosts` would list it. */
export const hostEntry = (host: string, port: number): string =>
  host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

/** `refusal` is why a person who was asked said no. */
export function hostNotAllowed(host: string, port: number, refusal?: string): SDKError {
  const advice = `To allow it, add "${hostEntry(host, port)}" to security.allowedHosts.`;
  return fault(
    'HOST_NOT_ALLOWED',
    [`${host} is a local or private address.`, refusal, advice].filter(Boolean).join(' '),
  );
}
