import { readFile } from 'node:fs/promises';
import type { TLSConfig } from '@temporalio/client';
import { expandVariables, type Host } from 'toolpack-runtime/plugin';
import type { Config } from './settings.js';

export interface Address {
  readonly address: string;
  readonly apiKey?: string;
  readonly tls?: TLSConfig | boolean;
}

/** What Temporal's client and its worker both take. */
export async function addressOf({ temporalAddress, apiKey, tls }: Config, { env }: Host): Promise<Address> {
  const address = { address: expandVariables(temporalAddress, env), apiKey: apiKey && expandVariables(apiKey, env) };
  if (typeof tls !== 'object') return { ...address, tls };
  if (!tls.cert !== !tls.key) throw new Error('"cluster.tls" needs both "cert" and "key", or neither.');
  const [ca, crt, key] = await Promise.all(
    [tls.ca, tls.cert, tls.key].map((file) => (file ? readFile(file) : undefined)),
  );
  const clientCertPair = crt && key && { crt, key };
  return { ...address, tls: { serverNameOverride: tls.serverName, serverRootCACertificate: ca, clientCertPair } };
}
