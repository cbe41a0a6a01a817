import { describe, expect, it } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { eventsOf, MODES, newAgent } from '../agents/support.js';
import { CLI, hasTerminal, modelFile, toolpack, toolpackInTerminal } from '../support/command.js';
import { afterTest, calling, folder } from '../support/runtime.js';
import { FORM } from './asking-server.js';
import { asking } from './servers.js';

const inTerminal = hasTerminal ? it : it.skip;
const config = { mcpServers: { s: asking }, policy: { effects: { undeclared: 'allow' } } };

/** A project whose model makes the calls, and then repeats the last result. */
const project = (...calls) =>
  folder({
    'toolpack.config.json': { ...config, plugins: ['./model.mjs'] },
    'model.mjs': modelFile(
      `[...${JSON.stringify(calls)}, ({ entries }) => 'Got ' + entries.at(-1).content.replaceAll('"', '')]`,
    ),
  });

describe("a server's question", () => {
  inTerminal.each([
    ['run', ['run', 'Go']],
    ['chat', ['chat']],
  ])('is filled in field by field in toolpack %s', async (name, args) => {
    const cwd = await project(calling('mcp.s.form'));
    const { child, waitFor } = await toolpackInTerminal([...args, '--trust'], { cwd, env: { TERM: 'dumb' } });
    if (name === 'chat') child.stdin.write('Go\r');
    await waitFor('The MCP server "s" asks: Who travels?');
    const steps = {
      '[N]o:': 'y',
      'Your name:': 'Ada Lovelace',
      'seats [2]:': 'none',
      'must be integer': '',
      'window (yes, no):': 'N',
    };
    for (const [prompt, answer] of Object.entries(steps)) {
      await waitFor(prompt);
      child.stdin.write(`${answer}\r`);
    }
    await waitFor('Got {action:accept,content:{name:Ada Lovelace,seats:2,window:false}}');
  });

  it.each([
    ['--trust', 'confirm', 'decline'],
    ['--yes', 'confirm', 'accept'],
    ['--yes', 'form', 'decline'],
  ])('meets no terminal in a run with %s, and a %s gets: %s', async (flag, tool, action) => {
    const cwd = await project(calling('mcp.s.slow', { steps: 2 }), calling(`mcp.s.${tool}`));
    const { stdout, stderr } = await toolpack(['run', 'Go', flag], { cwd });
    expect(stdout).toContain(`Got {action:${action}`);
    expect(stderr).toContain('  1 of 2 Step 1\n');
  });

  it("goes to an agent's clients if a yes answers it, and is declined if it is a form", async () => {
    const script = [calling('mcp.s.confirm'), calling('mcp.s.form'), 'Done'];
    const { agentx, model } = await MODES.remote(script, config);
    const events = eventsOf(agentx);
    agentx.on('approval_request', ({ context, data }) =>
      agentx.approvals.answer(context.agentId, data.approvalId, true),
    );
    await agentx.sessions.send((await newAgent(agentx, { mcpServers: ['s'] })).agentId, 'Go');
    expect(events.ofType('approval_request')).toMatchObject([
      { kind: 'elicitation', question: 'The MCP server "s" asks: Really?' },
    ]);
    expect(events.ofType('tool_result').map(({ result }) => JSON.parse(result).action)).toEqual(['accept', 'decline']);
    expect(model.requests[0].system).toContain('> Book before you pay.');
  });

  it('is passed on to the host of toolpack mcp, with its form', async () => {
    const client = new Client({ name: 'host', version: '1.0.0' }, { capabilities: { elicitation: {} } });
    const forms = [];
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      forms.push(params.requestedSchema);
      return { action: 'accept', content: { name: 'Ada' } };
    });
    const start = { cwd: await folder({ 'toolpack.config.json': config }), env: { HOME: await folder() } };
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp', '--trust'], ...start }),
    );
    afterTest(() => client.close());
    const { content } = await client.callTool({ name: 'mcp_s_form' });
    expect([forms, JSON.parse(content[0].text).content]).toEqual([[FORM], { name: 'Ada', seats: 2 }]);
  });
});
