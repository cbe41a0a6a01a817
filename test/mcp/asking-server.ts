// A server that instructs, reports progress and asks, on the official package. Run as a program, it speaks over stdio:
// with --stateless only revision 2026-07-28, and otherwise also the older ones.
import { setTimeout as sleep } from 'node:timers/promises';
import { fromJsonSchema, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const say = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

export const FORM = {
  type: 'object',
  properties: {
    name: { type: 'string', title: 'Your name' },
    seats: { type: 'integer', minimum: 1, default: 2 },
    window: { type: 'boolean' },
  },
  required: ['name'],
};

const QUESTIONS = {
  form: () => inputRequired.elicit({ message: 'Who travels?', requestedSchema: FORM }),
  confirm: () => inputRequired.elicit({ message: 'Really?', requestedSchema: { type: 'object', properties: {} } }),
  page: () => inputRequired.elicitUrl({ message: 'Pay first.', url: 'https://pay.example/1' }),
  roots: () => inputRequired.listRoots(),
};

export function askingServer({ instructions = 'Book before you pay.', isGrown = false } = {}) {
  const server = new McpServer({ name: 'asking', version: '1.0.0' }, { instructions });
  const add = (name, handler, properties = {}) =>
    server.registerTool(name, { inputSchema: fromJsonSchema({ type: 'object', properties }) }, handler);

  for (const [name, question] of Object.entries(QUESTIONS)) {
    add(name, (_args, { mcpReq: { inputResponses } }) =>
      inputResponses ? say(inputResponses.answer) : inputRequired({ inputRequests: { answer: question() } }),
    );
  }
  add('slow', async ({ steps }, { mcpReq }) => {
    for (let progress = 1; progress <= steps && !mcpReq.signal.aborted; progress++) {
      const params = { progressToken: mcpReq._meta.progressToken, progress, total: steps, message: `Step ${progress}` };
      await mcpReq.notify({ method: 'notifications/progress', params });
      await sleep(100);
    }
    return say('done');
  });
  add('locate', ({ region }) => say(region), { region: { type: 'string', 'x-mcp-header': 'Region' } });
  add('grow', () => {
    add('grown', () => say('new'));
    return say('ok');
  });
  if (isGrown) add('grown', () => say('new'));
  add('crash', () => new Promise(() => process.stderr.write('Segmentation fault\n', () => process.exit(3))));
  server.registerResource('note', 'note://a', {}, ({ href }) => ({ contents: [{ uri: href, text: 'A note' }] }));
  server.registerPrompt('greet', {}, () => ({ messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }] }));
  return server;
}

if (process.argv.includes('--serve')) {
  const factory = () => askingServer({ instructions: process.env.INSTRUCTIONS });
  serveStdio(factory, process.argv.includes('--stateless') ? { legacy: 'reject' } : {});
}
