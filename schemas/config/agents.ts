import { either, flag, integer, list, MAX_TIMER_MS, object, options, record, strings, text } from '../json-schema.js';

const MB = 1024 * 1024;
const duration = { minimum: 1, maximum: MAX_TIMER_MS } as const;

export const agentsSettings = {
  workspaces: record('The folder that tools work in, by container id', text('')),
  idleMs: integer("An agent's MCP servers and background processes end after this long without use", {
    ...duration,
    default: 1_800_000,
  }),
  approvalTimeoutMs: integer('A question without an answer by then is refused', { ...duration, default: 3_600_000 }),
  maxWaitingMessages: integer('The most unanswered messages of one agent', { minimum: 1, default: 100 }),
};

export const replaySettings = {
  replayBytes: integer('About how much memory holds recent events for clients that reconnect', {
    minimum: 0,
    default: 4 * MB,
  }),
};

const token = object(
  {
    token: text('Clients send it as "Authorization: Bearer TOKEN". Variables are filled in', { minLength: 1 }),
    containers: either(strings, { const: '*' }),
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
  drainMs: integer('How long turns may go on after SIGTERM', { ...duration, minimum: 0, default: 30_000 }),
};

const tlsFiles = options({
  ca: text("The file of the authority that signed the server's certificate"),
  cert: text("The file of this node's certificate"),
  key: text('The file of its key'),
  serverName: text('The name on the certificate, if it is not that of the address'),
});

export const clusterSettings = {
  temporalAddress: text('Such as localhost:7233', { minLength: 1 }),
  namespace: text('', { default: 'default', minLength: 1 }),
  taskQueue: text('Keeps two clusters in one namespace apart', { default: 'toolpack', minLength: 1 }),
  apiKey: text("Temporal's API key. It switches TLS on"),
  tls: either(flag(''), tlsFiles),
  heartbeatTimeoutMs: integer('A worker that is silent for this long loses its turns', {
    minimum: 1000,
    maximum: 120_000,
    default: 4000,
  }),
  maxConcurrentTurns: integer('For each worker', { minimum: 1, default: 500 }),
};

export const agentSections = {
  dataPath: text('Where agents are kept: a SQLite file, a PostgreSQL URL or ":memory:"', { minLength: 1 }),
  agents: options(agentsSettings),
  server: options({ ...serverSettings, ...replaySettings }),
  cluster: options({ postgresUrl: text('', { minLength: 1 }), ...clusterSettings }),
};
