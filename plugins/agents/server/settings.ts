import { either, flag, type Infer, integer, list, object, options, text, typed } from 'toolpack-runtime/plugin';
import type { Authenticate } from '../shared/server.js';
import { drainMs, duration, MB } from '../shared/settings.js';

const token = object(
  {
    token: text('Clients send it as "Authorization: Bearer TOKEN". Variables are filled in', { minLength: 1 }),
    containers: either(list('', text('')), { const: '*' }),
  },
  { admin: flag('May see and drive the runtime itself') },
);

export const serverSettings = {
  host: text('The address to listen on', { default: '127.0.0.1', minLength: 1 }),
  port: integer('', { minimum: 0, maximum: 65_535, default: 5200 }),
  tokens: list('Who may connect, and to which containers', token, { default: [] }),
  allowedOrigins: list('Sites whose pages may connect, beside loopback ones and the server itself', text(''), {
    default: [],
  }),
  maxFrameBytes: integer('The largest message from a client', { minimum: 1024, default: 16 * MB }),
  maxBufferedBytes: integer('A client that is further behind is cut off', { minimum: 1024, default: 32 * MB }),
  maxRequestsPerSecond: integer('For each connection, which may use ten seconds of it at once', {
    minimum: 1,
    default: 1000,
  }),
  heartbeatMs: integer('How often each side checks that the other is there', { ...duration, default: 30_000 }),
  reauthenticateMs: integer('How often "authenticate" is asked again about the clients that it has let in', duration),
  drainMs,
};

export const configSchema = options({
  ...serverSettings,
  authenticate: typed<Authenticate>('Asked about a client that has none of the tokens'),
  fallbackToken: text('Reaches everything, for as long as there are no other tokens'),
  allowShell: flag('The security setting of that name'),
});

export type Config = Infer<typeof configSchema>;
