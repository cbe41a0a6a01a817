// The longest stall of `toolpack serve` under hostile inputs, beside 50 streaming agents: npm run bench:stalls [FILTER]
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { loadavg } from 'node:os';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAgentX, inFolder, newAgent, startNode } from '../agents/support.js';
import { FLOODING_SERVER, INPUTS, TOKEN } from './inputs.js';

const AGENTS = 50;
const PAGE = `<html><body><article>${'<p>Some words of an article, <a href="/more">with a link</a>, go here.</p>'.repeat(68_000)}`;

/** Streams deltas for "stream" and comments for "keep alive", makes the call that a JSON message spells out, or says "ok". */
async function reply(said: string, response: ServerResponse): Promise<void> {
  const send = (choice: object): void => void response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
  while (said === 'keep alive' && !response.destroyed) await sleep(1, response.write(': waiting\n\n'.repeat(1000)));
  const { name, args, times = 0 } = said.startsWith('{"name"') ? JSON.parse(said) : { name: '', args: {} };
  const call = { name: name.replace('.', '_'), arguments: JSON.stringify(args) };
  for (let index = 0; index < times; index++)
    send({ delta: { tool_calls: [{ index, id: `c${index}`, function: call }] } });
  for (let left = said === 'stream' ? 200 : 0; left > 0; left--, await sleep(50)) send({ delta: { content: 'word ' } });
  send({ delta: { content: 'ok' }, finish_reason: times ? 'tool_calls' : 'stop' });
  response.end('data: [DONE]\n\n');
}

const outside = createServer(async (request, response) => {
  if (request.method === 'GET') return void response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
  const last = ((await json(request)) as { messages: { role: string; content: string }[] }).messages.at(-1);
  await reply(
    last?.role === 'user' ? last.content : '',
    response.writeHead(200, { 'content-type': 'text/event-stream' }),
  );
});
await once(outside.listen(0, '127.0.0.1'), 'listening');
const host = `127.0.0.1:${(outside.address() as AddressInfo).port}`;

await inFolder(async (cwd) => {
  const config = {
    providers: { model: { type: 'openai', baseUrl: `http://${host}/v1`, model: 'bench', idleTimeoutMs: 2000 } },
    retry: { maxRetries: 0 },
    plugins: [resolve('bench/stalls/probe.ts')],
    policy: { effects: { write: 'allow' } },
    security: { allowedHosts: [host], allowShell: true },
    compaction: { enabled: false },
    mcpServers: { flood: { command: process.execPath, args: ['-e', FLOODING_SERVER] } },
    server: { tokens: [{ token: TOKEN, containers: '*' }] },
  };
  const { serverUrl, stop } = await startNode('serve', cwd, config, { NODE_OPTIONS: '--max-old-space-size=512' });
  const connect = (): ReturnType<typeof createAgentX> =>
    createAgentX({ serverUrl, headers: { authorization: `Bearer ${TOKEN}` } });
  const [agentx, bystander] = await Promise.all([connect(), connect()]);
  const probe = async (): Promise<Record<string, number>> =>
    (await fetch(`${serverUrl.replace('ws', 'http')}/probe`)).json() as Promise<Record<string, number>>;
  let [isOver, failedTurns] = [false, 0];
  const keepStreaming = async (index: number): Promise<void> => {
    const agentId = await newAgent(bystander);
    await sleep(index * 200);
    while (!isOver) await bystander.sessions.send(agentId, 'stream').catch(() => sleep(100, failedTurns++));
  };
  const streaming = Promise.all(Array.from({ length: AGENTS }, (_, index) => keepStreaming(index)));

  try {
    await sleep(AGENTS * 200);
    const data = join(cwd, '.toolpack');
    const scene = {
      agentx,
      serverUrl,
      siteUrl: `http://${host}/`,
      store: join(data, 'agents.db'),
      workspace: join(data, 'workspaces', 'bench'),
    };
    console.log('| Input | Longest stall, processor time | By the clock | Heap afterwards | Answer |\n|-|-:|-:|-:|-|');
    for (const [name, prepare] of Object.entries(INPUTS).filter(([name]) => name.match(process.argv[2] ?? ''))) {
      const give = await prepare(scene);
      await probe();
      const answer = await give().catch((error: Error) => error.message);
      await sleep(50);
      const { workMs = 0, stallMs = 0, heapMb = 0 } = await probe();
      console.log(
        `| ${name} | ${workMs.toFixed(0)} ms | ${stallMs.toFixed(0)} ms | ${heapMb.toFixed(0)} MB | ${answer.replace(/\s+/g, ' ').slice(0, 110)} |`,
      );
    }
    isOver = true;
    await streaming;
    console.log(
      `\n${failedTurns} turns of the ${AGENTS} agents failed. Node ${process.versions.node}, load ${loadavg()[0]?.toFixed(1)}`,
    );
  } finally {
    isOver = true;
    await Promise.all([agentx.dispose(), bystander.dispose(), stop()]);
  }
});
outside.close().closeAllConnections();
