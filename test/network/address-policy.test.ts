import { describe, expect, it } from '@jest/globals';
import { addressPolicy } from '../../plugins/safety/shared/address-policy.js';

// Nothing here opens a socket or looks up a name.
const permits = (allowedHosts, address, host = address, port = 80) =>
  addressPolicy(allowedHosts)({ host, address, port });

describe('the address policy', () => {
  it.each([
    ...['127.0.0.1', '127.255.0.9', '0.0.0.0', '10.1.2.3', '172.16.0.0', '172.31.255.255', '192.168.1.1'],
    ...['169.254.0.7', '100.64.0.1', '224.0.0.1', '255.255.255.255', '::1', '::', 'fe80::1', 'fd00::1', 'ff02::1'],
    ...['::ffff:127.0.0.1', '::ffff:a00:1', '::7f00:1', '64:ff9b::a00:1', '2002:7f00:1::', 'not an address'],
  ])('refuses %s', (address) => expect(permits([], address)).toBe(false));

  it.each(['11.0.0.1', '172.15.255.255', '172.32.0.0', '100.128.0.0', '2600::1', '::ffff:11.0.0.1', '64:ff9b::b00:1'])(
    'permits %s',
    (address) => expect(permits([], address)).toBe(true),
  );

  it.each([
    ['localhost', '127.0.0.1', 'localhost', 80, true],
    [' LocalHost ', '::1', 'localhost.', 80, true],
    ['localhost', '127.0.0.1', 'other.test', 80, false],
    ['localhost:3000', '127.0.0.1', 'localhost', 3000, true],
    ['localhost:80', '127.0.0.1', 'localhost', 3000, false],
    ['http://localhost:3000/', '127.0.0.1', 'localhost', 3000, true],
    ['127.0.0.1', '127.0.0.1', 'localhost', 80, true],
    ['::1', '0:0:0:0:0:0:0:1', 'localhost', 80, true],
    ['[::1]:5432', '::1', '::1', 5432, true],
    ['[::1]:5432', '::1', '::1', 5433, false],
    ['*.corp.test', '10.0.0.1', 'wiki.corp.test', 80, true],
    ['*.corp.test', '10.0.0.1', 'notcorp.test', 80, false],
    ['10.1.0.0/16', '10.1.200.3', 'wiki.test', 80, true],
    ['10.1.0.0/16', '10.2.0.1', 'wiki.test', 80, false],
    ['*', '10.2.0.1', 'wiki.test', 80, true],
  ])('with "%s" allowed, %s as %s on port %d gives %s', (entry, address, host, port, expected) =>
    expect(permits([entry], address, host, port)).toBe(expected),
  );

  it.each(['', 'two words', '10.0.0.0/99', 'host:port'])('names the entry "%s" that it cannot read', (entry) =>
    expect(() => addressPolicy([entry])).toThrow(`security.allowedHosts has "${entry}"`),
  );
});
