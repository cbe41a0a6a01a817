import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, jest } from '@jest/globals';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createMcpToolProject } from 'toolpack-runtime';
import { serve } from '../network/server.js';
import { failing, succeeding } from '../network/services.js';
import { launch, ROOT } from '../support/command.js';
import { afterTest, calling, eventually, folder, gate, start, startScripted } from '../support/runtime.js';
import { askingServer, FORM } from './asking-server.js';
import { answerWith, asking, logKeeper, official, stateless, toolsOf } from './servers.js';

async function statelessSite(options = {}) {
  const handler = createMcpHandler(() => askingServer(options), { legacy: 'reject' });
  afterTest(() => handler.close());
  return { handler, ...(await serve((request, response) => answerWith(handler, request, response))) };
}

const SERVERS = {
  '2025-11-25 over stdio': async () => asking,
  '2026-07-28 over stdio': async () => stateless,
  '2026-07-28 over HTTP': async () => ({ url: (await statelessSite()).url }),
};
const result = async (sdk, name, args = {}) => JSON.parse(await succeeding(sdk, `mcp.s.${name}`, args));

describe.each(Object.entries(SERVERS))('a server of MCP %s', (_title, server) => {
  it('gives its tools, resources, prompts and instructions, and is told the workspace', async () => {
    const cwd = await folder({ 'my app/file': '' });
    const options = { cwd, workspaceRoot: 'my app', mcpServers: { s: await server() } };
    const { sdk, model } = await startScripted([calling('mcp.s.locate', { region: 'Nörd' }), 'Done'], options);
    expect((await sdk.generate('Go')).tool_calls[0].result).toBe('"Nörd"');
    expect(model.requests[0].system).toContain('"s" says this about its own tools:\n> Book before you pay.');
    expect((await result(sdk, 'list_resources')).resources).toMatchObject([{ uri: 'note://a' }]);
    expect(await succeeding(sdk, 'mcp.s.read_resource', { uri: 'note://a' })).toContain('A note');
    expect(await result(sdk, 'list_prompts')).toMatchObject([{ name: 'greet' }]);
    expect(await succeeding(sdk, 'mcp.s.get_prompt', { name: 'greet' })).toBe('user:\nHi');
    const root = { uri: pathToFileURL(join(cwd, 'my app')).href, name: 'my app' };
    expect(await result(sdk, 'roots')).toEqual({ roots: [root] });
  });

  it('lives on its progress, which shows as events, up to the total time limit', async () => {
    const limits = { requestTimeoutMs: 1500, totalTimeoutMs: 5000 };
    const sdk = await start({ mcpServers: { s: { ...(await server()), ...limits } } });
    const events = [];
    sdk.on('event', (event) => events.push(event));
    expect(await result(sdk, 'slow', { steps: 20 })).toBe('done');
    const progress = events.filter(({ type }) => type === 'tool_progress');
    const { id } = events.find(({ type }) => type === 'tool_start').call;
    expect(progress.slice(0, 2)).toMatchObject(
      [1, 2].map((n) => ({ id, progress: n, total: 20, message: `Step ${n}` })),
    );
    expect(await failing(sdk, 'mcp.s.slow', { steps: 1000 })).toContain('5000 ms (totalTimeoutMs)');
  });

  it('has its questions answered by approve, however long that takes', async () => {
    const approve = jest.fn();
    const log = logKeeper();
    const mcpServers = { s: { ...(await server()), requestTimeoutMs: 1500 } };
    const sdk = await start({ mcpServers, approve, plugins: [log.plugin] });
    const answering = (answer, tool) => {
      approve.mockImplementation(answer);
      return result(sdk, tool);
    };

    const late = async () => {
      await new Promise((resolve) => setTimeout(resolve, 1700));
      return { approved: true, content: { name: 'Ada', unasked: 1 } };
    };
    expect(await answering(late, 'form')).toEqual({ action: 'accept', content: { name: 'Ada', seats: 2 } });
    const question = 'The MCP server "s" asks: Who travels?';
    expect(approve.mock.calls[0][0]).toMatchObject({ kind: 'elicitation', server: 's', question, form: FORM });

    expect(await answering(() => true, 'confirm')).toMatchObject({ action: 'accept' });
    expect(await answering(() => true, 'page')).toEqual({ action: 'accept' });
    const url = 'https://pay.example/1';
    expect(approve.mock.lastCall[0]).toMatchObject({ url, question: expect.stringContaining(url) });

    const broken = () => Promise.reject(new Error('No window'));
    const misfit = () => ({ approved: true, content: { name: 'Ada', seats: 0 } });
    for (const answer of [() => true, () => ({ approved: true }), () => false, () => undefined, broken, misfit])
      expect(await answering(answer, 'form')).toEqual({ action: 'decline' });
    expect(log.lines.join('\n')).toMatch(/no "content"[\s\S]*nobody to ask[\s\S]*No window[\s\S]*"seats" must be >= 1/);
  });

  it('withdraws a question when its call is aborted', async () => {
    const asked = gate();
    const approve = (request) => new Promise(() => asked.open(request));
    const sdk = await start({ mcpServers: { s: await server() }, approve });
    const stop = new AbortController();
    const call = sdk.callTool('mcp.s.form', {}, { signal: stop.signal }).catch((error) => error);
    const { signal } = await asked;
    expect(signal.aborted).toBe(false);
    stop.abort();
    expect((await call).code).toBe('ABORTED');
    await eventually(() => expect(signal.aborted).toBe(true));
  });
});

describe('a question while two requests use one server', () => {
  it.each([
    ['is put to nobody before 2026-07-28', asking, 'cancel'],
    ['goes to its own request since', stateless, 'accept'],
  ])('%s', async (_title, server, action) => {
    const sdk = await start({ mcpServers: { s: server }, approve: () => true });
    const [begun, stop] = [gate(), new AbortController()];
    sdk.on('event', ({ type }) => type === 'tool_progress' && begun.open());
    sdk.callTool('mcp.s.slow', { steps: 1000 }, { signal: stop.signal }).catch(() => {});
    await begun;
    expect(await result(sdk, 'confirm')).toMatchObject({ action });
    stop.abort();
  });
});

describe('a server of MCP 2026-07-28 alone', () => {
  it('announces new tools, and restarts after a crash', async () => {
    const sdk = await start({ mcpServers: { s: stateless } });
    await result(sdk, 'grow');
    await eventually(() => expect(toolsOf(sdk)).toContain('mcp.s.grown'));
    expect(await failing(sdk, 'mcp.s.crash', {})).toMatch(/code 3[\s\S]*Segmentation fault/);
    expect(await result(sdk, 'locate', { region: 'eu' })).toBe('eu');
  });

  it('fails a call in flight when the connection breaks, and hears of new tools afterwards', async () => {
    const options = {};
    const { url, server, handler, requests } = await statelessSite(options);
    const sdk = await start({ mcpServers: { s: { url } } });
    sdk.on('event', ({ type }) => type === 'tool_progress' && server.closeAllConnections());
    expect(await failing(sdk, 'mcp.s.slow', { steps: 1000 })).toContain('"s" failed');
    expect(await result(sdk, 'locate', { region: 'eu' })).toBe('eu');
    expect(requests.map(({ headers }) => headers['mcp-param-region'])).toContain('eu');
    options.isGrown = true;
    await eventually(() => {
      handler.notify.toolsChanged();
      expect(toolsOf(sdk)).toContain('mcp.s.grown');
    });
  });

  it('is the only kind for which the second client loads', async () => {
    const hooks = `export function resolve(name, context, next) {
      if (name === '@modelcontextprotocol/client') process._rawDebug('Loaded');
      return next(name, context);
    }`;
    const loads = async (server) => {
      const source = `(await import('node:module')).register('data:text/javascript,' + ${JSON.stringify(encodeURIComponent(hooks))});
        const { Toolpack } = await import('${ROOT}/dist/index.js');
        const sdk = await Toolpack.init({ mcpServers: { s: ${JSON.stringify(server)} } });
        console.log((await sdk.callTool('mcp.s.locate', { region: 'eu' })).content);`;
      const program = await launch(process.execPath, ['--input-type=module', '-e', source], { cwd: await folder() });
      const { stdout, stderr } = await program.done;
      expect(stdout).toBe('"eu"\n');
      return stderr.includes('Loaded');
    };
    expect([await loads(asking), await loads(stateless)]).toEqual([false, true]);
  });
});

describe("a server's instructions", () => {
  it('are cut to size, lose their secrets, and go only to a run that may use its tools', async () => {
    const env = { API_KEY: 'key-0123456789', INSTRUCTIONS: `Use key-0123456789.\n${'Be long. '.repeat(5000)}` };
    const customModes = [
      { name: 'none', displayName: 'None', description: '', systemPrompt: '', blockedToolCategories: ['mcp'] },
    ];
    const { sdk, model } = await startScripted(['a', 'b'], { mcpServers: { s: { ...asking, env } }, customModes });
    await sdk.generate('Go');
    sdk.setMode('none');
    await sdk.generate('Go');
    const [permitted, blocked] = model.requests.map(({ system }) => system);
    expect(permitted).toMatch(/> Use \[redacted\]\.\n> Be long.*\[cut\]$/);
    expect(permitted.length).toBeLessThan(5000);
    expect(blocked).not.toContain('MCP server');
  });
});

describe('the official filesystem server', () => {
  const allowed = (sdk) => succeeding(sdk, 'mcp.files.list_allowed_directories', {});

  it('works in the workspace of the runtime that loads it, when it is given no folder', async () => {
    const files = await createMcpToolProject({ servers: [{ name: 'files', ...official('server-filesystem') }] });
    const cwd = await folder();
    const sdk = await start({ cwd, customTools: [files] });
    await eventually(async () => expect(await allowed(sdk)).toBe(`Allowed directories:\n${cwd}`));
  });

  it('keeps a folder that it is given in a shell command, or that was the workspace when it started', async () => {
    const docs = await folder();
    const { command, args } = official('server-filesystem');
    const servers = [
      { name: 'files', command, args: [...args, '.'] },
      { name: 'shell', command: 'sh', args: ['-c', `exec '${command}' '${args[0]}' '${docs}'`] },
    ];
    const sdk = await start({ customTools: [await createMcpToolProject({ servers })] });
    for (let call = 0; call < 5; call++) {
      expect(await allowed(sdk)).toBe(`Allowed directories:\n${process.cwd()}`);
      expect(await succeeding(sdk, 'mcp.shell.list_allowed_directories', {})).toBe(`Allowed directories:\n${docs}`);
    }
  });

  it.each([
    [undefined, 'docs'],
    [true, '.'],
  ])('is given the folder "docs", and with sendRoot %s reaches "%s"', async (sendRoot, reached) => {
    const cwd = await folder({ 'docs/a.txt': '' });
    const sdk = await start({ cwd, mcpServers: { files: { ...official('server-filesystem', 'docs'), sendRoot } } });
    // The server asks for roots as soon as it has started, and has the answer after a few calls.
    for (let call = 0; call < 5; call++) await allowed(sdk);
    await eventually(async () => expect(await allowed(sdk)).toBe(`Allowed directories:\n${join(cwd, reached)}`));
  });
});
