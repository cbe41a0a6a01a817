import { type ChildProcessWithoutNullStreams, execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_INHERITED_ENV_VARS } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  deserializeMessage,
  STDIO_DEFAULT_MAX_BUFFER_SIZE as LARGEST_MESSAGE,
  serializeMessage,
} from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { type Host, messageOf } from 'toolpack-runtime/plugin';
import type { LaunchContext, LocalLaunch } from './launch.js';

const GRACE_MS = 1000;
const BREAK_EVERY_MS = 10;
const STDERR_KEPT = 2000;
const INHERITED = new Set(DEFAULT_INHERITED_ENV_VARS);
/** Behind a company's proxy, a server can neither be downloaded nor reach anything without these. */
const NETWORK =
  /^((HTTPS?|ALL|NO)_PROXY|NODE_(EXTRA_CA_CERTS|USE_ENV_PROXY|USE_SYSTEM_CA)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|UV_NATIVE_TLS)$/i;
const isWindows = process.platform === 'win32';

/**
 * MCP over a child's stdin and stdout. The SDK's own transport ends only its direct child, and a server behind
 * npx or a shell script would live on. This one starts a process group and ends all of it.
 */
export class ProcessTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  #child?: ChildProcessWithoutNullStreams;
  #closing?: Promise<void>;
  #ending?: string;
  #stderr = '';
  #isDrained = false;
  readonly #kill = (): void => this.#signal('SIGKILL');

  constructor(
    private readonly launch: LocalLaunch,
    private readonly launchContext: Pick<LaunchContext, 'host' | 'processes'>,
  ) {}

  /** True from the moment that the process exits, which may be well before its last output is read. */
  get isEnding(): boolean {
    return this.#closing !== undefined;
  }

  /** How the process ended, if it has, and the last that it wrote to stderr. */
  get lastWords(): string {
    return [this.#ending, this.#stderr.trim() && `Its stderr:\n${this.#stderr.trim()}`].filter(Boolean).join(' ');
  }

  async start(): Promise<void> {
    const { command, args, cwd, sandbox } = this.launch;
    // Without this, a missing folder is reported as a missing command.
    await stat(cwd);
    if (this.#closing) throw new Error('It was disconnected.');
    const { host, processes } = this.launchContext;
    const env = { ...inheritedFrom(host, this.launch), ...this.launch.env };
    const child = await processes.spawn({ command, args, cwd, env, purpose: 'mcp', sandbox }, { detached: !isWindows });
    this.#child = child as ChildProcessWithoutNullStreams;
    if (this.#closing) {
      this.#kill();
      throw new Error('It was disconnected.');
    }
    this.#listen(this.#child);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closing ??= this.#stop();
    return this.#closing;
  }

  #listen(child: ChildProcessWithoutNullStreams): void {
    const reading = this.#readMessages(child.stdout).catch((error: unknown) => {
      this.#ending ??= `Its reply could not be read: ${messageOf(error)}.`;
      void this.close();
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT);
    });
    // A broken pipe means that the process is ending, and its exit says more.
    child.stdin.on('error', () => {});
    child.on('error', () => void this.close());
    child.on('exit', (code, signal) => {
      if (!this.#closing) this.#ending ??= signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
      void this.close();
    });
    child.on('close', async () => {
      await reading;
      this.#isDrained = true;
    });

    // An idle server does not hold this process open, and does not outlive it. A request's timer holds it.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as Socket).unref?.();
    process.setMaxListeners(process.getMaxListeners() + 1);
    process.on('exit', this.#kill);
  }

  /** Takes a break now and then, so that a server which floods its stdout holds up only itself. */
  async #readMessages(stdout: Readable): Promise<void> {
    let rest = '';
    let lastBreak = performance.now();
    for await (const chunk of stdout.setEncoding('utf8')) {
      const lines = (chunk as string).split('\n');
      lines[0] = rest + lines[0];
      if (lines[0].length > LARGEST_MESSAGE) throw new Error(`it is over the maximum size of ${LARGEST_MESSAGE} bytes`);
      rest = lines.pop() ?? '';
      for (const line of lines) {
        const message = messageIn(line);
        if (message) this.onmessage?.(message);
        if (performance.now() - lastBreak < BREAK_EVERY_MS) continue;
        await nextTurn();
        lastBreak = performance.now();
      }
    }
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    if (child) {
      child.stdin.end();
      await briefly(() => child.exitCode !== null || child.signalCode !== null);
      this.#signal('SIGTERM');
      await briefly(() => this.#isDrained);
      this.#kill();
      await briefly(() => this.#isDrained);
      process.off('exit', this.#kill);
      process.setMaxListeners(process.getMaxListeners() - 1);
    }
    this.onclose?.();
  }

  #signal(signal: NodeJS.Signals): void {
    const pid = this.#child?.pid;
    if (pid === undefined) return;
    try {
      if (!isWindows) process.kill(-pid, signal);
      else if (!this.#isDrained) execFile('taskkill', ['/pid', String(pid), '/t', '/f'], () => {});
    } catch {
      // Nothing of the group is left.
    }
  }
}

function inheritedFrom({ env }: Host, launch: LocalLaunch): Record<string, string> {
  // Programs differ in which case of a proxy variable they prefer, so one that is configured replaces both.
  const configured = new Set(Object.keys(launch.env).map((name) => name.toUpperCase()));
  const isInherited = (name: string): boolean =>
    NETWORK.test(name) ? !configured.has(name.toUpperCase()) : INHERITED.has(isWindows ? name.toUpperCase() : name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name))) as Record<string, string>;
}

/** Skips lines that are not MCP, such as a banner. */
function messageIn(line: string): JSONRPCMessage | undefined {
  try {
    return line.includes('{') ? deserializeMessage(line) : undefined;
  } catch {
    return undefined;
  }
}

async function briefly(isDone: () => boolean): Promise<void> {
  for (const deadline = Date.now() + GRACE_MS; !isDone() && Date.now() < deadline; ) await sleep(5);
}
