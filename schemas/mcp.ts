import {
  either,
  flag,
  type InferInput,
  integer,
  type JsonSchema,
  list,
  MAX_TIMER_MS,
  options,
  record,
  text,
  typed,
} from './json-schema.js';
import { sandboxSchema } from './sandbox.js';

const duration = { minimum: 1, maximum: MAX_TIMER_MS } as const;

/** Open to further fields, as a server's entry is. */
const oauthSchema = {
  ...options({
    clientId: text('The client that you have registered, for a server that registers none by itself'),
    clientSecret: text('The secret of that client'),
    clientMetadataUrl: text("The https address of your client's metadata document, which then serves as its id"),
    scopes: either(list('The permissions to ask for. The default is what the server names', text('')), text('')),
    callbackPort: integer(
      'Makes the browser come back to "http://localhost:PORT/callback". Over SSH, forward this port',
      { minimum: 1, maximum: 65535 },
    ),
    redirectUri: text('The whole address that the browser comes back to. It must be on localhost'),
  }),
  additionalProperties: true,
};

const serverSettings = {
  // Some hosts write the command with its arguments as one list, and numbers among the arguments.
  command: text('The program of a local server, which speaks over stdio. It runs without a shell', {
    type: ['string', 'array'],
  }),
  args: list('The arguments of that program', text('', { type: ['string', 'number'] })),
  env: record(
    'Variables to add to the few that a local server inherits',
    text('', { type: ['string', 'number', 'boolean', 'null'] }),
  ),
  envFile: text('A .env file with more variables'),
  cwd: text('The folder that the server starts in'),
  sandbox: sandboxSchema,
  url: text('The address of a remote server, which speaks Streamable HTTP or else the older SSE transport'),
  headers: record('Headers to send with every request to a remote server', text('')),
  oauth: either(oauthSchema, flag('false sends no token that "toolpack login" has stored')),
  authProvider: typed<object>("The program's own sign-in: an OAuthClientProvider of the MCP SDK"),
  type: text('"sse" tries only the older SSE transport. Otherwise "command" or "url" decides'),
  disabled: flag('Leave this server out'),
  autoConnect: flag(
    'false offers only mcp.SERVER.connect, which starts the server and brings its tools (default true)',
  ),
  includeTools: list("Offer only these of the server's tools, named without the prefix", text('')),
  excludeTools: list("Leave out these of the server's tools, named without the prefix", text('')),
  sendRoot: flag(
    'Tell the server that the workspace is its root. The default is true, unless "args" name another folder',
  ),
  displayName: text('The name that people see'),
  toolPrefix: text('The start of the name of each of its tools (default "mcp.SERVER.")'),
  requestTimeoutMs: integer('How long a call may go without an answer or progress (default 60 seconds)', duration),
  timeout: integer('requestTimeoutMs as other hosts write it: in seconds below 1000, and otherwise in milliseconds', {
    ...duration,
    minimum: 0,
  }),
  totalTimeoutMs: integer('The time limit of a call that keeps reporting progress (default an hour)', duration),
  startTimeoutMs: integer(
    'The time limit of starting. The default is requestTimeoutMs, but at least 10 seconds',
    duration,
  ),
};

/** Open to further fields, so that an entry pasted from another host may keep that host's own. */
const serverSchema = { ...options(serverSettings), additionalProperties: true };

/**
 * The JSON Schema of `mcpServers`, for a plugin that takes or passes on such a list.
 * @example const configSchema = options({ mcpServers: mcpServersSchema });
 */
export const mcpServersSchema = record('MCP servers by name, in the form that other MCP hosts use', serverSchema);

export type McpServerConfig = InferInput<typeof serverSchema> & { name: string };

export interface McpServerStatus {
  readonly name: string;
  readonly state: 'stopped' | 'running' | 'failed';
  /** Why it failed, with the end of what it wrote to stderr. */
  readonly error?: string;
}

declare module './hooks.js' {
  interface ApprovalRequests {
    /** An MCP server's own question. With neither `form` nor `url`, it asks for a yes or a no. */
    elicitation: {
      readonly server: string;
      /** The JSON Schema of the answer's `content`. */
      readonly form?: JsonSchema;
      /** A page that the person is asked to open. The question names it too. */
      readonly url?: string;
      /** Aborts when the server no longer waits for the answer. */
      readonly signal: AbortSignal;
      readonly plan?: undefined;
    };
  }
}

declare module './run.js' {
  interface RunSettings {
    /** Servers of the run's session alone. They start with its first run, and stop when it closes. */
    readonly mcpServers?: Readonly<Record<string, Omit<McpServerConfig, 'name'>>>;
  }
}
