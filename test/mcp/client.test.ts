import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, jest } from '@jest/globals';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpToolProject, disconnectMcpToolProject } from 'toolpack-runtime';
import { serve } from '../network/server.js';
import { failing, succeeding } from '../network/services.js';
import { launch, ROOT } from '../support/command.js';
import { afterTest, calling, eventually, failureOf, folder, start, startScripted } from '../support/runtime.js';
import { fixtureServer } from './fixture-server.js';
import { fixture, isRunning, official, toolsOf } from './servers.js';

const facts = async (sdk) => JSON.parse(await succeeding(sdk, 'mcp.f.facts', {}));

async function project(config) {
  const created = await createMcpToolProject(config);
  afterTest(() => disconnectMcpToolProject(created));
  return created;
}

describe('the MCP bridge, with the official servers', () => {
  it('reaches the tools, resources and prompts of server-everything', async () => {
    const sdk = await start({ mcpServers: { all: official('server-everything') } });
    const call = (name, args = {}) => succeeding(sdk, `mcp.all.${name}`, args);
    expect(await call('echo', { message: 'héllo' })).toBe('Echo: héllo');
    expect(await failing(sdk, 'mcp.all.get-sum', { a: 'one' })).toContain('Invalid arguments');
    expect((await sdk.callTool('mcp.all.get-tiny-image')).images[0].source).toMatchObject({ mimeType: 'image/png' });
    expect(JSON.parse(await call('get-structured-content', { location: 'Chicago' }))).toHaveProperty('temperature');
    expect(await call('get-resource-links', { count: 1 })).toContain('[Resource link: demo://');
    expect(await call('simulate-research-query', { topic: 'otters' })).toContain('otters');

    const { resources, templates } = JSON.parse(await call('list_resources'));
    expect(templates.length).toBeGreaterThan(0);
    expect(await call('read_resource', { uri: resources[0].uri })).toContain('# Everything');
    expect(JSON.parse(await call('list_prompts')).map(({ name }) => name)).toContain('args-prompt');
    expect(await call('get_prompt', { name: 'args-prompt', arguments: { city: 'Oslo' } })).toMatch(/^user:\n.*Oslo/);
  });

  it('gives the tools of server-filesystem the effects of their annotations', async () => {
    const dir = await folder({ 'a.txt': 'first' });
    const files = await project({ servers: [{ name: 'files', ...official('server-filesystem', dir) }] });
    const sdk = await start({ customTools: [files], security: { allowFileWrite: false } });
    const path = join(dir, 'a.txt');
    expect(await succeeding(sdk, 'mcp.files.read_text_file', { path })).toBe('first');
    expect(await failing(sdk, 'mcp.files.write_file', { path, content: 'second' })).toContain('allowFileWrite');
    await succeeding(await start({ customTools: [files] }), 'mcp.files.write_file', { path, content: 'second' });
    expect(await readFile(path, 'utf8')).toBe('second');
    expect(await failing(sdk, 'mcp.files.read_text_file', { path: join(dir, 'none') })).toContain('ENOENT');
  });
});

describe('the MCP bridge, over stdio', () => {
  it('lists every page, and shows the model a changed list at its next step', async () => {
    const live = await project({ servers: [{ name: 'f', ...fixture }] });
    const script = [calling('mcp.f.grow'), calling('mcp.f.grown'), 'Done'];
    const { sdk } = await startScripted(script, { customTools: [live] });
    expect(toolsOf(sdk)).toHaveLength(7);
    expect((await sdk.generate('Go')).tool_calls.map(({ result }) => result)).toEqual(['"ok"', '"new"']);
    expect(toolsOf(sdk)).not.toContain('mcp.f.grow');
    expect(live.manifest.tools).toContain('mcp.f.grown');
    await sdk.unloadToolProject(live.manifest.key);
    expect(toolsOf(sdk)).toEqual([]);
  });

  it('keeps every kind of result and error', async () => {
    const sdk = await start({ mcpServers: { f: fixture } });
    const content = [
      { type: 'text', text: 'Partly done' },
      { type: 'image', data: 'AAAA', mimeType: 'image/png' },
      { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
      { type: 'resource_link', uri: 'x://a', name: 'A' },
      { type: 'resource', resource: { uri: 'x://b', text: 'Body' } },
    ];
    const reply = { content, structuredContent: { left: 2 }, isError: true };
    let value;
    sdk.on('event', (event) => (value = event.result?.value ?? value));
    expect(await sdk.callTool('mcp.f.reply', reply)).toEqual({
      isError: true,
      content:
        'Partly done\n[3 bytes of audio/wav, which cannot be shown]\n[Resource link: x://a, A]\n[Resource: x://b]\nBody\n{"left":2}',
      images: [{ type: 'image', source: { type: 'data', data: 'AAAA', mimeType: 'image/png' } }],
    });
    expect(value).toEqual(reply);
    expect(await failing(sdk, 'mcp.f.refuse', {})).toMatch(/-32042.*Out of stock.*"sku":7/);
  });

  it('tells the server to stop on abort and at the time limit', async () => {
    const sdk = await start({ mcpServers: { f: { ...fixture, timeout: 2 } } });
    const stop = new AbortController();
    const hanging = failureOf(sdk.callTool('mcp.f.hang', {}, { signal: stop.signal }));
    await eventually(async () => expect((await facts(sdk)).hanging).toBe(1));
    stop.abort();
    expect((await hanging).code).toBe('ABORTED');
    expect(await failing(sdk, 'mcp.f.hang', {})).toContain('2000 ms');
    expect((await facts(sdk)).cancelled).toBe(2);
  });

  it('reports a crash with its stderr, and restarts the server once for the next calls', async () => {
    const sdk = await start({ mcpServers: { f: fixture } });
    const before = await facts(sdk);
    expect(await failing(sdk, 'mcp.f.crash', {})).toMatch(/code 3[\s\S]*Segmentation fault/);
    const [first, second] = await Promise.all([facts(sdk), facts(sdk)]);
    expect(first.pid).not.toBe(before.pid);
    expect(second.pid).toBe(first.pid);
  });

  it('leaves a crashed server stopped when autoReconnect is false', async () => {
    const sdk = await start({ mcp: { servers: [{ name: 'f', ...fixture }], autoReconnect: false } });
    await failing(sdk, 'mcp.f.crash', {});
    expect(await failing(sdk, 'mcp.f.facts', {})).toContain('autoReconnect');
  });

  it('reports each server that fails to start, while the rest carry on', async () => {
    const node = (code) => ({ command: process.execPath, args: ['-e', code] });
    const onProblem = jest.fn();
    const { servers, tools } = await project({
      onProblem,
      servers: [
        {
          name: 'dies',
          ...node('console.error("Bad key", process.env.KEY); process.exit(2)'),
          env: { KEY: 'secret-value' },
        },
        { name: 'mute', ...node('setInterval(() => {}, 1000)'), startTimeoutMs: 300 },
        { name: 'absent', command: 'no-such-mcp-server' },
        { name: 'unset', ...fixture, env: { A: '${TOOLPACK_NOT_SET}' } },
        { name: 'empty' },
        { name: 'f', ...fixture, toolPrefix: 'mcp__f__' },
      ],
    });
    expect(servers.map(({ error, state }) => error ?? state)).toEqual([
      expect.stringMatching(/"dies".*code 2[\s\S]*Bad key \[redacted\]/),
      expect.stringContaining('startTimeoutMs'),
      expect.stringContaining('"no-such-mcp-server" was not found'),
      expect.stringContaining('TOOLPACK_NOT_SET'),
      expect.stringContaining('"command" or a "url"'),
      'running',
    ]);
    expect(onProblem).toHaveBeenCalledTimes(5);
    expect(tools[0].name).toBe('mcp__f__facts');
  });

  it('starts servers side by side', async () => {
    // Each waits for the other's file, so one after the other would never finish.
    const after = (own, other) => ({
      command: 'sh',
      args: [
        '-c',
        `touch ${own}; until [ -f ${other} ]; do sleep 0.05; done; exec "$@"`,
        'sh',
        fixture.command,
        ...fixture.args,
      ],
    });
    const sdk = await start({ mcpServers: { a: after('a', 'b'), b: after('b', 'a') } });
    expect(toolsOf(sdk)).toEqual(expect.arrayContaining(['mcp.a.facts', 'mcp.b.facts']));
  });

  it('starts a server on demand, and never a disabled one', async () => {
    const sdk = await start({
      mcpServers: { f: { ...fixture, autoConnect: false }, off: { ...fixture, disabled: true } },
    });
    expect(toolsOf(sdk)).toEqual(['mcp.f.connect']);
    expect(await succeeding(sdk, 'mcp.f.connect', {})).toContain('mcp.f.facts');
    expect(isRunning((await facts(sdk)).pid)).toBe(true);
  });

  it("takes a pasted config, and gives a server its own variables but none of the runtime's keys", async () => {
    const pasted = {
      type: 'stdio',
      ...fixture,
      cwd: 'sub',
      autoApprove: [],
      env: { PORT: 1, REGION: '${AREA:-eu}', API_TOKEN: '${MINE}', GITHUB_PAT: 'pat-0123456789' },
    };
    const cwd = await folder({ 'toolpack.config.json': { mcpServers: { f: pasted } }, 'sub/file': '' });
    const env = { PATH: process.env.PATH, OPENAI_API_KEY: 'sk-0123456789abcdef', MINE: 'token-0123456789' };
    const seen = await facts(await start({ cwd, env }));
    expect(seen.cwd).toBe(join(cwd, 'sub'));
    expect(seen.env).toEqual({
      PATH: env.PATH,
      PORT: '1',
      REGION: 'eu',
      API_TOKEN: '[redacted]',
      GITHUB_PAT: '[redacted]',
    });
  });

  it.each(['the runtime', 'the project'])('ends all that a wrapper started when %s disconnects', async (which) => {
    const wrapped = { name: 'f', command: 'sh', args: ['-c', '"$@"; true', 'sh', fixture.command, ...fixture.args] };
    const live = await project({ servers: [wrapped] });
    const sdk = await start({ customTools: [live] });
    const pids = JSON.parse(await succeeding(sdk, 'mcp.f.stubborn', {}));
    expect(pids.map(isRunning)).toEqual([true, true]);
    await (which === 'the project' ? disconnectMcpToolProject(live) : sdk.disconnect());
    await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
    if (which === 'the project') expect(await failing(sdk, 'mcp.f.facts', {})).toContain('disconnected');
  });

  it('lets a program end that never disconnects, and takes the server with it', async () => {
    const source = `import { Toolpack } from '${ROOT}/dist/index.js';
      const sdk = await Toolpack.init({ mcpServers: { f: ${JSON.stringify(fixture)} } });
      console.log((await sdk.callTool('mcp.f.stubborn')).content);`;
    const { stdout } = await (
      await launch(process.execPath, ['--input-type=module', '-e', source], { cwd: await folder() })
    ).done;
    await eventually(() => expect(JSON.parse(stdout).map(isRunning)).toEqual([false, false]));
  });

  it('tells a program without a log, once, of a server that does not start', async () => {
    const source = `import { Toolpack } from '${ROOT}/dist/index.js';
      await Toolpack.init({ mcpServers: { gone: { command: 'no-such-program' } } });`;
    const { stderr } = await (
      await launch(process.execPath, ['--input-type=module', '-e', source], { cwd: await folder() })
    ).done;
    expect(stderr.match(/"gone" did not start/g)).toHaveLength(1);
  });

  it('refuses two servers of one name, and a misspelt option', async () => {
    const servers = [1, 2].map(() => ({ name: 'f', ...fixture }));
    expect((await failureOf(createMcpToolProject({ servers }))).code).toBe('CONFIG_INVALID');
    expect((await failureOf(createMcpToolProject({ servers: [{ name: 'f', comand: 'x' }] }))).message).toContain(
      'command',
    );
  });
});

describe('the MCP bridge, over Streamable HTTP', () => {
  async function remote() {
    const sessions = new Map();
    const site = await serve(async ({ headers, body }, response) => {
      if (headers.authorization !== 'Bearer token-0123456789') return response.writeHead(401).end('Who are you?');
      const id = headers['mcp-session-id'];
      if (id && !sessions.has(id)) return response.writeHead(404).end();
      const transport =
        sessions.get(id) ??
        new StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (made) => sessions.set(made, transport),
          onsessionclosed: (ended) => sessions.delete(ended),
        });
      if (!id) await fixtureServer().connect(transport);
      await transport.handleRequest(response.req, response, body ? JSON.parse(body) : undefined);
    });
    return { ...site, sessions };
  }
  const connect = (url) =>
    start({
      env: { TOKEN: 'token-0123456789' },
      mcpServers: { f: { type: 'http', url, headers: { Authorization: 'Bearer ${TOKEN}' } } },
    });
  const ok = { content: [{ type: 'text', text: 'ok' }] };

  it('sends its headers, follows list changes, renews a lost session and ends its own', async () => {
    const { url, sessions } = await remote();
    const sdk = await connect(url);
    await succeeding(sdk, 'mcp.f.grow', {});
    expect(toolsOf(sdk)).toContain('mcp.f.grown');
    sessions.clear();
    expect(await succeeding(sdk, 'mcp.f.reply', ok)).toBe('ok');
    expect(sessions.size).toBe(1);
    await sdk.disconnect();
    expect(sessions.size).toBe(0);
  });

  it('fails a call in flight when the server goes away', async () => {
    const { url, server, sessions, requests } = await remote();
    const sdk = await connect(url);
    const hanging = failing(sdk, 'mcp.f.hang', {});
    await eventually(() => expect(requests.some(({ body }) => body.includes('"hang"'))).toBe(true));
    sessions.clear();
    server.closeAllConnections();
    expect(await hanging).toContain('"f" failed');
    expect(await succeeding(sdk, 'mcp.f.reply', ok)).toBe('ok');
  });

  it('says that the server refused its credentials', async () => {
    const { servers } = await project({ servers: [{ name: 'f', url: (await remote()).url }], onProblem() {} });
    expect(servers[0].error).toMatch(/Who are you\?.*401/);
  });
});
