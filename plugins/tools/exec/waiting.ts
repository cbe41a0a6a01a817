import { once } from 'node:events';
import { readFile, readlink } from 'node:fs/promises';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { withinCpuTime } from 'toolpack-runtime/plugin';
import { CAPTURED_CHARS, type Command } from '../shared/command.js';
import { withoutTerminalCodes } from '../shared/terminal-text.js';

interface Wish {
  readonly pattern?: string;
  readonly port?: number;
  readonly timeout: number;
}

const POLL_MS = 100;
/** A pattern that backtracks without end would otherwise hold up every run. */
const MATCH_MS = 250;

/** Resolves once the output matches and the port is open, or else to why they will not. */
export async function waitFor(
  command: Command,
  { pattern, port, timeout }: Wish,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (const deadline = Date.now() + timeout; ; await sleep(POLL_MS, undefined, { signal })) {
    const hasExited = command.exit !== undefined;
    const missing =
      (pattern !== undefined && !hasPrinted(command, pattern) && `the output matched ${pattern}`) ||
      (port !== undefined && !(await isOpen(port, command)) && `port ${port} opened`);
    if (!missing) return undefined;
    if (hasExited) return `The process ended before ${missing}.`;
    if (Date.now() >= deadline) return `Timed out after ${timeout} ms, before ${missing}.`;
  }
}

/** A text such as "ready (dev)" is as often meant literally as it is a pattern. */
function hasPrinted({ stdout, stderr }: Command, pattern: string): boolean {
  const text = withoutTerminalCodes([stdout, stderr].map((stream) => stream.text(CAPTURED_CHARS.most, '')).join('\n'));
  if (text.includes(pattern)) return true;
  return withinCpuTime(MATCH_MS, () => matches(text, pattern), 'The pattern takes too long to match.');
}

function matches(text: string, pattern: string): boolean {
  try {
    return new RegExp(pattern, 'm').test(text);
  } catch {
    return false;
  }
}

async function isOpen(port: number, { pid }: Command): Promise<boolean> {
  const [ours, its] = await Promise.all(['self', pid].map((id) => readlink(`/proc/${id}/ns/net`).catch(() => '')));
  return its && its !== ours ? isListeningBeside(pid, port) : acceptsConnections(port);
}

/** A sandboxed command has a network of its own, which cannot be reached from here. State 0A is "listening". */
async function isListeningBeside(pid: number, port: number): Promise<boolean> {
  const tables = ['tcp', 'tcp6'].map((name) => readFile(`/proc/${pid}/net/${name}`, 'latin1').catch(() => ''));
  return new RegExp(`:0*${port.toString(16)} 0+:0000 0A`, 'i').test((await Promise.all(tables)).join());
}

async function acceptsConnections(port: number): Promise<boolean> {
  const socket = connect({ host: 'localhost', port, autoSelectFamily: true });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(1000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
