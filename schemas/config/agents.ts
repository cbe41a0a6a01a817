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

export const agentSections = {
  dataPath: text('The SQLite file that agents are kept in, or ":memory:"', { minLength: 1 }),
  agents: options(agentsSettings),
  server: options({ ...serverSettings, ...replaySettings }),
};
