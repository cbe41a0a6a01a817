// A seccomp filter for what mounts and namespaces leave open. Its form is classic BPF over `struct seccomp_data`.

/** From the kernel's headers. Calls from 425 on have the same number everywhere. */
const NUMBERS: Partial<Record<NodeJS.Architecture, Numbers>> = {
  x64: { audit: 0xc000003e, socket: 41, socketpair: 53, clone: 56, unshare: 272, keyring: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, socket: 198, socketpair: 199, clone: 220, unshare: 97, keyring: [217, 218, 219] },
};
type Numbers = Record<'audit' | 'socket' | 'socketpair' | 'clone' | 'unshare', number> & { keyring: number[] };

const [IO_URING_SETUP, CLONE3, X32_CALL, CLONE_NEWUSER] = [425, 435, 0x40000000, 0x10000000];
const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
/** Set in SOCK_DGRAM and SOCK_RAW, and not in SOCK_STREAM or SOCK_SEQPACKET. */
const DATAGRAM_BIT = 2;
const OFFSETS = { call: 0, architecture: 4, firstArgument: 16, secondArgument: 24 };

type Step = readonly [code: number, skipIfTrue: number, skipIfFalse: number, value: number];

const load = (field: keyof typeof OFFSETS): Step => [0x20, 0, 0, OFFSETS[field]];
const ifEquals = (value: number, ...then: Step[]): Step[] => [[0x15, 0, then.length, value], ...then];
const unlessEquals = (value: number, ...then: Step[]): Step[] => [[0x15, then.length, 0, value], ...then];
const ifHasBit = (bit: number, ...then: Step[]): Step[] => [[0x45, 0, then.length, bit], ...then];
const ALLOW: Step = [0x06, 0, 0, 0x7fff0000];
const NOT_PERMITTED: Step = [0x06, 0, 0, 0x50000 + 1];
const NO_SUCH_CALL: Step = [0x06, 0, 0, 0x50000 + 38];

export function systemCallFilter(): Buffer {
  const numbers = NUMBERS[process.arch];
  if (!numbers) throw new Error(`It needs an x64 or arm64 processor, and this one is ${process.arch}.`);
  const { audit, socket, socketpair, clone, unshare, keyring } = numbers;
  const steps = [
    // The calls of another architecture have other numbers.
    load('architecture'),
    ...unlessEquals(audit, NO_SUCH_CALL),
    load('call'),
    ...ifHasBit(X32_CALL, NO_SUCH_CALL),
    // A read-only mount does not keep a process from connecting to a Unix socket in it, such as Docker's.
    ...ifEquals(
      socket,
      load('firstArgument'),
      ...[AF_INET, AF_INET6, AF_NETLINK].flatMap((family) => ifEquals(family, ALLOW)),
      NOT_PERMITTED,
    ),
    // Either half of a pair of datagram sockets can send to any other.
    ...ifEquals(socketpair, load('secondArgument'), ...ifHasBit(DATAGRAM_BIT, NOT_PERMITTED), ALLOW),
    // From a namespace of its own, a process could delete the files that mounts protect.
    ...[clone, unshare].flatMap((call) =>
      ifEquals(call, load('firstArgument'), ...ifHasBit(CLONE_NEWUSER, NOT_PERMITTED), ALLOW),
    ),
    // A filter cannot see what the first two are asked to do, and libraries do without them. The keyring holds logins.
    ...[IO_URING_SETUP, CLONE3, ...keyring].flatMap((call) => ifEquals(call, NO_SUCH_CALL)),
    ALLOW,
  ];
  const words = steps.flatMap(([code, ifTrue, ifFalse, value]) => [code | (ifTrue << 16) | (ifFalse << 24), value]);
  return Buffer.from(Uint32Array.from(words).buffer);
}
