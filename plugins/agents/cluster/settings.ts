import { either, flag, type Infer, integer, object, options, text } from 'toolpack-runtime/plugin';
import { drainMs } from '../shared/settings.js';

const tlsFiles = options({
  ca: text("The file of the authority that signed the server's certificate"),
  cert: text("The file of this node's certificate"),
  key: text("The file of that certificate's key"),
  serverName: text('The name on the certificate, if it is not that of the address'),
});

export const clusterSettings = {
  temporalAddress: text('The address of Temporal, such as "localhost:7233"', { minLength: 1 }),
  namespace: text('The Temporal namespace', { default: 'default', minLength: 1 }),
  taskQueue: text('The Temporal task queue, which keeps two clusters in one namespace apart', {
    default: 'toolpack',
    minLength: 1,
  }),
  apiKey: text("Temporal's API key. It switches TLS on"),
  tls: either(flag('Connect to Temporal with TLS (default false)'), tlsFiles),
  heartbeatTimeoutMs: integer('A worker that is silent for this long loses its turns', {
    minimum: 1000,
    maximum: 120_000,
    default: 4000,
  }),
  maxConcurrentTurns: integer('The most turns that one worker runs at once, counting those that wait for approval', {
    minimum: 1,
    default: 500,
  }),
};

const { temporalAddress, ...optional } = clusterSettings;

export const configSchema = object(
  { temporalAddress, postgresUrl: text('A copy of cluster.postgresUrl') },
  { ...optional, drainMs },
);

export type Config = Infer<typeof configSchema>;
