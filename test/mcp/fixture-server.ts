// An MCP server whose tools misbehave on request. Run as a program, it speaks over stdio.
import { spawn } from 'node:child_process';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const say = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

export function fixtureServer() {
  const server = new Server({ name: 'fixture', version: '1.0.0' }, { capabilities: { tools: { listChanged: true } } });
  const seen = { hanging: 0, cancelled: 0 };
  const tools = {
    facts: () => say({ pid: process.pid, env: process.env, cwd: process.cwd(), ...seen }),
    reply: (args) => args,
    refuse() {
      throw Object.assign(new Error('Out of stock'), { code: -32042, data: { sku: 7 } });
    },
    hang(_args, { signal }) {
      seen.hanging++;
      signal.addEventListener('abort', () => seen.cancelled++);
      return new Promise(() => {});
    },
    crash() {
      process.stderr.write('Segmentation fault\n', () => process.exit(3));
      return new Promise(() => {});
    },
    stubborn() {
      const script = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
      process.on('SIGTERM', () => {});
      return say([process.pid, spawn(process.execPath, ['-e', script], { stdio: 'ignore' }).pid]);
    },
    async grow(_args, { sendNotification }) {
      tools.grown = () => say('new');
      delete tools.grow;
      await sendNotification({ method: 'notifications/tools/list_changed' });
      return say('ok');
    },
  };

  // Two tools to a page, and the last page gives its own cursor again.
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const names = Object.keys(tools);
    const at = Number(params?.cursor ?? 0);
    const page = names.slice(at, at + 2).map((name) => ({ name, inputSchema: { type: 'object' } }));
    return { tools: page, nextCursor: String(at + 2 < names.length ? at + 2 : at) };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => tools[params.name](params.arguments, extra));
  return server;
}

if (process.argv.includes('--serve')) {
  console.log('A banner that is not JSON');
  void fixtureServer().connect(new StdioServerTransport());
}
