import { type Network, type Run, refusalIn } from 'toolpack-runtime/plugin';
import { addressPolicy, bareHost } from '../shared/address-policy.js';
import { admitting, hostEntry, hostNotAllowed } from '../shared/lookup.js';

const LOCALHOST = /^(localhost|127(\.\d+){3}|::1)$/;

/**
 * Asks the run's person about a port of this machine that `admit` refuses, once for each session. Resolves to the way to
 * that port if they approve it. Only an address that says so itself counts, and never a name that resolves to one.
 */
export async function approvedLocalhost(
  admit: Network['admit'],
  written: string,
  port: number,
  run: Run,
): Promise<Network['admit'] | undefined> {
  const host = bareHost(written);
  if (!LOCALHOST.test(host) || (await admit(host, port).catch(() => false))) return undefined;
  const entry = hostEntry(host, port);
  const approved = run.session.state('network.approved', () => new Set<string>());
  if (!approved.has(entry)) {
    const question = `Let tools reach ${entry}, on this machine?`;
    // A callback that knows only questions about tools may throw, which is a refusal like any other.
    const answer = await run.call('approvalAsk', { kind: 'host', question, host, port }).catch(() => undefined);
    if (answer === undefined) return undefined;
    const refusal = refusalIn(answer);
    if (refusal) throw hostNotAllowed(host, port, refusal);
    approved.add(entry);
  }
  const toPort = admitting(addressPolicy([entry]));
  return (otherHost, otherPort) =>
    (bareHost(otherHost) === host && otherPort === port ? toPort : admit)(otherHost, otherPort);
}
