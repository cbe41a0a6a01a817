import { once } from 'node:events';
import { connect, createServer as createTcpServer } from 'node:net';
import { expect } from '@jest/globals';
import { createAgentX, createServer } from 'toolpack-runtime/agents';
import { scripted } from 'toolpack-runtime/testing';
import { WebSocket } from 'ws';
import { afterTest, eventually, folder } from '../support/runtime.js';

/** Config for a runtime in a folder of its own that sees none of this machine's keys. */
export async function isolated(script, options = {}) {
  const model = script && scripted(script);
  const plugins = [...(model ? [model] : []), ...(options.plugins ?? [])];
  const config = { cwd: options.cwd ?? (await folder()), env: { PATH: process.env.PATH }, ...options };
  return { model, config: plugins.length > 0 ? { ...config, plugins } : config };
}

export async function client(config) {
  const agentx = await createAgentX(config);
  afterTest(() => agentx.dispose());
  return agentx;
}

export async function serve(script, options = {}, port = 0) {
  const { model, config } = await isolated(script, options);
  const server = await createServer(config);
  afterTest(() => server.close());
  return { model, server, cwd: config.cwd, serverUrl: await server.listen(port) };
}

/** Each gives `{ agentx, model }` for a script, the runtime's options and the client's. */
export const MODES = {
  async local(script, options, clientOptions) {
    const { model, config } = await isolated(script, options);
    return { model, agentx: await client({ ...config, ...clientOptions }) };
  },
  async remote(script, options, clientOptions) {
    const { model, serverUrl } = await serve(script, options);
    return { model, agentx: await client({ serverUrl, ...clientOptions }) };
  },
};

export async function newAgent(agentx, image = {}) {
  const { record } = await agentx.images.create({ containerId: 'app', ...image });
  return agentx.agents.create({ imageId: record.imageId });
}

export function eventsOf(agentx) {
  const events = [];
  agentx.onAny((event) => events.push(event));
  const ofType = (type) => events.filter((event) => event.type === type).map(({ data }) => data);
  const text = () =>
    ofType('text_delta')
      .map((data) => data.text)
      .join('');
  return Object.assign(events, { ofType, text });
}

export const nextEvent = (agentx, type) => new Promise((resolve) => agentx.events.once(type, resolve));

/** A line for each message. */
export const lines = (messages) =>
  messages.map(({ role, content, toolResult }) => {
    if (toolResult) return `${toolResult.name} -> ${toolResult.output.value}`;
    const parts =
      typeof content === 'string' ? [content] : content.map((part) => part.text ?? `<${part.name ?? part.type}>`);
    return `${role}: ${parts.join(' ')}`;
  });

export const INTERRUPTED = expect.stringMatching(/ -> This call was interrupted/);

/** A client that speaks JSON-RPC by hand. */
export async function rawClient(url, options) {
  const socket = new WebSocket(url, options);
  const received = [];
  socket.on('message', (frame) => received.push(JSON.parse(frame)));
  const closed = new Promise((resolve) => socket.on('close', resolve));
  afterTest(() => socket.terminate());
  await once(socket, 'open');
  socket.on('error', () => {});
  let nextId = 0;
  const answerTo = (id) =>
    eventually(() => received.find((message) => message.id === id) ?? Promise.reject(new Error(`No answer to ${id}`)));
  const call = (method, params) => {
    socket.send(JSON.stringify({ jsonrpc: '2.0', id: ++nextId, method, params }));
    return answerTo(nextId);
  };
  return { socket, received, closed, call, answerTo };
}

/** A TCP relay to a server, whose connections a test can cut, refuse or freeze. */
export async function relay(serverUrl) {
  const sockets = new Set();
  const state = { target: serverUrl, isDown: false, bytesUntilCut: () => Number.POSITIVE_INFINITY };
  const server = createTcpServer((near) => {
    if (state.isDown) return near.destroy();
    const far = connect(Number(new URL(state.target).port), '127.0.0.1');
    let budget = state.bytesUntilCut();
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => sockets.delete(socket) && other.end());
    }
    near.on('data', (bytes) => far.write(bytes));
    far.on('data', (bytes) => {
      near.write(bytes.subarray(0, budget));
      budget -= bytes.length;
      if (budget < 0) far.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const freeze = () => {
    for (const socket of sockets) socket.pause();
  };
  afterTest(() => {
    server.close();
    cut();
  });
  return Object.assign(state, { serverUrl: `ws://127.0.0.1:${server.address().port}`, cut, freeze });
}
