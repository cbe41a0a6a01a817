import { lookup } from 'node:dns/promises';
import { fault, type Network } from 'toolpack-runtime/plugin';
import { type AddressPolicy, bareHost } from './address-policy.js';

export function admitting(permits: AddressPolicy): Network['admit'] {
  return async (written, port) => {
    const host = bareHost(written);
    const found = await lookup(host, { all: true });
    const addresses = found.filter(({ address }) => permits({ host, address, port }));
    const [first] = addresses;
    if (!first) {
      const entry = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
      throw fault(
        'HOST_NOT_ALLOWED',
        `${host} is a local or private address. To allow it, add "${entry}" to security.allowedHosts.`,
      );
    }
    return (_host, { all }, answer) =>
      process.nextTick(() => (all ? answer(null, addresses) : answer(null, first.address, first.family)));
  };
}
