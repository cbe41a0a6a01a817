import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { AgentX } from 'toolpack-runtime/agents';

export const { createAgentX }: typeof import('toolpack-runtime/agents') = await import(
  pathToFileURL('dist/agents.js').href
);

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function newAgent(agentx: AgentX): Promise<string> {
  const { record } = await agentx.images.create({ containerId: 'bench' });
  return (await agentx.agents.create({ imageId: record.imageId })).agentId;
}

export async function inFolder<Value>(work: (folder: string) => Promise<Value>): Promise<Value> {
  const folder = await mkdtemp(join(tmpdir(), 'toolpack-bench-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

export interface Model {
  readonly provider: object;
  close(): void;
}

/** A Chat Completions server on loopback, whose every reply is what `play` says. */
export async function modelServer(play: (say: (text: string) => void) => Promise<void>): Promise<Model> {
  const server = createServer(async (request, response) => {
    await once(request.resume(), 'end');
    const send = (choice: object): void => void response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await play((content) => send({ delta: { content } }));
    send({ delta: {}, finish_reason: 'stop' });
    response.end('data: [DONE]\n\n');
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { provider: { type: 'openai', baseUrl, model: 'bench' }, close: () => server.close().closeAllConnections() };
}

export interface Node {
  readonly child: ChildProcess;
  readonly serverUrl: string;
  stop(): Promise<unknown>;
}

/** Starts `toolpack serve` or `toolpack worker` on this config. */
export async function startNode(
  role: 'serve' | 'worker',
  cwd: string,
  config: object,
  variables: object = {},
): Promise<Node> {
  await writeFile(join(cwd, 'toolpack.config.json'), JSON.stringify(config));
  const open = JSON.stringify(config).includes('"tokens"') ? [] : ['--no-auth'];
  const args = [resolve('dist/cli.js'), role, '--trust', ...(role === 'serve' ? ['--port', '0', ...open] : [])];
  const env = { PATH: process.env.PATH, HOME: cwd, ...variables };
  const child = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const stop = (): Promise<unknown> => {
    child.kill('SIGKILL');
    return closed;
  };
  const [line] = await Promise.race([
    once(child.stdout, 'data'),
    closed.then(() => Promise.reject(new Error(`${role} failed`))),
  ]);
  return { child, serverUrl: /ws:\S+/.exec(String(line))?.[0] ?? '', stop };
}
