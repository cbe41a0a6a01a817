import { either, flag, type Infer, integer, list, object, options, text, typed } from 'toolpack-runtime/plugin';
import type { Authenticate } from '../shared/server.js';
import { drainMs, duration, MB } from '../shared/settings.js';

const token = object(
  {
    token: text('Clients send it as "Authorization: Bearer TOKEN". Variables are filled in', { minLength: 1 }),
    containers: either(list('The containers that it reaches, or "*" for all', text('')), { const: '*' }),
  },
  { admin: flag('Lets its holder see and change the runtime itself, such as its plugins') },
);

export const serverSettings = {
  host: text('The address to listen on', { default: '127.0.0.1', minLength: 1 }),
  port: integer('The port to listen on', { minimum: 0, maximum: 65_535, default: 5200 }),
  tokens: list('Who may connect, and to which containers', token, { default: [] }),
  allowedOrigins: list('Sites whose pages may connect, beside loopback ones and the server itself', text(''), {
    default: [],
  }),
  maxFrameBytes: integer('The largest frame from a client. A larger one closes the socket with code 1009', {
    minimum: 1024,
    default: 16 * MB,
  }),
  maxBufferedBytes: integer('How far a client may fall behind. It is then closed with code 1013, and can reconnect', {
    minimum: 1024,
    default: 32 * MB,
  }),
  maxRequestsPerSecond: integer(
    'The rate of each connection, in bursts of up to ten seconds of it. Further requests get error 429',
    {
      minimum: 1,
      default: 1000,
    },
  ),
  heartbeatMs: integer('How often each side checks that the other is there', { ...duration, default: 30_000 }),
  reauthenticateMs: integer('How often "authenticate" is asked again about the clients that it has let in', duration),
  drainMs,
};

export const configSchema = options({
  ...serverSettings,
  authenticate: typed<Authenticate>('A function that decides about a client with none of the tokens'),
  fallbackToken: text('A token that reaches everything while there are no other tokens'),
  allowShell: flag('A copy of security.allowShell'),
});

export type Config = Infer<typeof configSchema>;
