import { hash } from 'node:crypto';
import { readdir, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { auth } from '@modelcontextprotocol/sdk/client/auth.js';
import { createMcpToolProject } from 'toolpack-runtime';
import { eventsOf, MODES, newAgent } from '../agents/support.js';
import { redirect, serve } from '../network/server.js';
import { failing, succeeding } from '../network/services.js';
import { CLI, launch, toolpack } from '../support/command.js';
import { calling, folder, gate, start, writeFiles } from '../support/runtime.js';
import { protectedServer } from './oauth-server.js';
import { fixture, logKeeper, toolsOf } from './servers.js';

/** A person with a project, a home, and a browser that agrees to everything. */
async function person(server, entry = {}) {
  const mcpServers = { s: { url: server.url, ...entry } };
  const cwd = await folder({ 'toolpack.config.json': { mcpServers } });
  const HOME = await folder({ 'browser.mjs': 'await fetch(process.argv[2]);' });
  const env = { HOME, PATH: process.env.PATH, BROWSER: `${process.execPath} ${HOME}/browser.mjs` };
  const tokenFolder = join(HOME, '.toolpack', 'mcp-tokens');
  const log = logKeeper();
  return {
    cwd,
    env,
    tokenFolder,
    log: log.lines,
    tokenFile: async () => join(tokenFolder, (await readdir(tokenFolder))[0]),
    login: (name = 's') => toolpack(['login', name, '--trust'], { cwd, env }),
    start: (options) => start({ cwd, env, plugins: [log.plugin], ...options }),
  };
}

async function signedIn(server) {
  const user = await person(server);
  expect(await user.login()).toMatchObject({ code: 0, stdout: expect.stringContaining('Signed in to "s"') });
  return user;
}

const tokensSent = ({ requests }) => requests.flatMap(({ headers }) => headers.authorization ?? []);

describe.each([
  ['2025-11-25', {}],
  ['2026-07-28', { legacy: 'reject' }],
])('sign-in to a server of MCP %s', (_revision, options) => {
  it('is asked for while the others carry on, and then works without a restart', async () => {
    const server = await protectedServer(options);
    const user = await person(server);
    const sdk = await user.start({ mcpServers: { f: fixture } });
    expect(user.log).toEqual([expect.stringContaining('It needs sign-in, so run: toolpack login s\n')]);
    await succeeding(sdk, 'mcp.f.facts', {});
    expect(server.issuer.requests).toEqual([]);

    expect((await user.login()).code).toBe(0);
    expect(await succeeding(sdk, 'mcp.s.read', {})).toBe('Read');

    server.state.access.clear();
    const calls = await Promise.all([1, 2, 3].map(() => succeeding(sdk, 'mcp.s.tokens', {})));
    expect([calls, server.state.refreshes]).toEqual([Array(3).fill('[redacted] [redacted]'), 1]);

    expect(await failing(sdk, 'mcp.s.write', {})).toContain('more permissions, so run: toolpack login s');
    await user.login();
    expect(await succeeding(sdk, 'mcp.s.write', {})).toBe('Written');
    expect([...server.state.access.values()].at(-1)).toBe('read write');
  });

  it("can be a program's own, as a plain object that keeps its state", async () => {
    const server = await protectedServer(options);
    const redirectUrl = 'http://127.0.0.1/unused';
    const authProvider = {
      redirectUrl,
      clientMetadata: { redirect_uris: [redirectUrl] },
      ...Object.fromEntries(
        ['ClientInformation', 'Tokens', 'CodeVerifier', 'DiscoveryState'].flatMap((name) => [
          [
            name[0].toLowerCase() + name.slice(1),
            function () {
              return this[name];
            },
          ],
          [
            `save${name}`,
            function (value) {
              this[name] = value;
            },
          ],
        ]),
      ),
      redirectToAuthorization(page) {
        this.page = page;
      },
    };
    const user = await person(server);
    const sdk = await user.start({ mcpServers: { s: { authProvider } } });
    expect(user.log).toEqual([expect.stringContaining('Unauthorized')]);

    const { headers } = await fetch(authProvider.page, { redirect: 'manual' });
    const authorizationCode = new URL(headers.get('location')).searchParams.get('code');
    await auth(authProvider, { serverUrl: server.url, authorizationCode });
    expect(await succeeding(sdk, 'mcp.s.read', {})).toBe('Read');
    server.state.access.clear();
    expect(await succeeding(sdk, 'mcp.s.tokens', {})).toBe('[redacted] [redacted]');

    const project = await createMcpToolProject({ servers: [{ name: 's', url: server.url, authProvider }] });
    expect(project.servers).toEqual([{ name: 's', state: 'running' }]);
    await project.disconnect();
  });
});

describe('toolpack login', () => {
  it('prints the page, waits through a visit with the wrong state, and keeps the tokens to the user', async () => {
    const server = await protectedServer();
    const { cwd, env, tokenFolder, tokenFile } = await person(server);
    const options = { cwd, env: { ...env, BROWSER: 'no-such-browser' } };
    const { output, waitFor, done } = await launch(process.execPath, [CLI, 'login', 's', '--trust'], options);
    await waitFor('/authorize?', 'stderr');
    const page = new URL(/http\S+/.exec(output.stderr)[0]);
    expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=other&state=other`)).status).toBe(400);
    expect(await (await fetch(page)).text()).toContain('You can close this page');

    const { code, stdout, stderr } = await done;
    expect([code, stdout]).toEqual([0, `Signed in to "s". To sign out, delete ${await tokenFile()}\n`]);
    expect(stderr).not.toMatch(/access-|refresh-/);
    const modes = await Promise.all(
      [tokenFolder, await tokenFile()].map(async (path) => (await stat(path)).mode & 0o777),
    );
    expect(modes).toEqual([0o700, 0o600]);
    expect([await readdir(cwd), (await readdir(tokenFolder)).length]).toEqual([['toolpack.config.json'], 1]);
  });

  it("takes a URL, and a registered client in Claude Code's and Cursor's words", async () => {
    const server = await protectedServer();
    expect((await (await person(server)).login(server.url)).code).toBe(0);

    const free = await serve();
    await new Promise((closed) => free.server.close(closed));
    server.state.metadata.registration_endpoint = undefined;
    server.clients.set('mine', { redirect_uris: { includes: () => true } });
    const asked = () => server.issuer.requests.findLast(({ path }) => path === '/authorize').query;
    expect((await (await person(server, { oauth: { clientId: 'mine', callbackPort: free.port } })).login()).code).toBe(
      0,
    );
    expect(asked().redirect_uri).toBe(`http://localhost:${free.port}/callback`);
    expect((await (await person(server, { auth: { CLIENT_ID: 'mine', scopes: ['a', 'b'] } })).login()).code).toBe(0);
    expect(asked()).toMatchObject({ client_id: 'mine', scope: 'a b' });
  });

  it.each([
    ['the person says no', { answer: { code: '', error: 'access_denied' } }, 'refused: access_denied'],
    ['another issuer answers', { answer: { iss: 'https://other.example' } }, 'did not come from'],
    ['the page is a file', { metadata: { authorization_endpoint: 'file:///none' } }, 'no web page'],
    ['no client can register', { metadata: { registration_endpoint: undefined } }, '"clientId"'],
  ])('fails and stores nothing when %s', async (_title, state, words) => {
    const server = await protectedServer();
    Object.assign(server.state, state);
    const user = await person(server);
    expect(await user.login()).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
    expect(await readdir(user.tokenFolder).catch(() => [])).toEqual([]);
  });

  it('says why a server has no sign-in', async () => {
    const { url } = await serve();
    const mcpServers = { local: fixture, keyed: { url, headers: { authorization: 'x' } }, open: { url } };
    const cwd = await folder({ 'toolpack.config.json': { mcpServers } });
    const said = async (name) => (await toolpack(['login', name, '--trust'], { cwd })).stderr;
    expect(await said('locl')).toContain('"local"?');
    expect(await said('local')).toContain('is a local server');
    expect(await said('keyed')).toContain('Remove its Authorization header');
    expect(await said('open')).toContain('asks for no sign-in');
  });
});

describe('stored tokens', () => {
  it('open from a file of format 1', async () => {
    const { url, issuer, state } = await protectedServer();
    state.refresh.set('refresh-of-format-1', 'read');
    const user = await person({ url });
    await writeFiles(user.tokenFolder, {
      [`${hash('sha256', url)}.json`]: {
        version: 1,
        url,
        client: { client_id: 'mine' },
        authorizationServer: issuer.url,
        resource: url,
        scopes: ['read'],
        tokens: { access_token: 'access-of-format-1', refresh_token: 'refresh-of-format-1', token_type: 'Bearer' },
        expiresAt: 1,
      },
    });
    expect(await succeeding(await user.start(), 'mcp.s.read', {})).toBe('Read');
  });

  it('are refreshed once when two processes find them expired', async () => {
    const server = await protectedServer();
    const { cwd, env } = await signedIn(server);
    const both = gate();
    let refused = 0;
    server.state.beforeRefusing = () => {
      if (++refused === 2) both.open();
      return both;
    };
    server.state.access.clear();
    const runs = await Promise.all([1, 2].map(() => toolpack(['call', 'mcp.s.read', '--yes'], { cwd, env })));
    expect([runs.map(({ stdout }) => stdout), server.state.refreshes]).toEqual([['Read\n', 'Read\n'], 1]);
  });

  it('are refreshed before they are refused, past the lock of a process that died', async () => {
    const server = await protectedServer();
    server.state.lifetime = 0;
    const user = await signedIn(server);
    server.state.lifetime = 3600;
    const lock = `${await user.tokenFile()}.lock`;
    await writeFile(lock, '');
    await utimes(lock, 0, 0);
    const [expired] = server.state.access.keys();
    expect(await succeeding(await user.start(), 'mcp.s.read', {})).toBe('Read');
    expect(tokensSent(server.site)).not.toContain(`Bearer ${expired}`);
  });

  it('outlast a failed refresh, and ask for sign-in once they are revoked or damaged', async () => {
    const server = await protectedServer();
    const user = await signedIn(server);
    const sdk = await user.start();
    server.state.access.clear();
    server.state.isDown = true;
    expect(await failing(sdk, 'mcp.s.read', {})).toContain('could not be refreshed: TemporarilyUnavailable');
    server.state.isDown = false;
    await succeeding(sdk, 'mcp.s.read', {});
    for (const tokens of [server.state.access, server.state.refresh]) tokens.clear();
    expect(await failing(sdk, 'mcp.s.read', {})).toContain('It needs sign-in, so run: toolpack login s');
    await writeFile(await user.tokenFile(), '{"ver');
    await user.start();
    expect(user.log.at(-1)).toContain('toolpack login s');
  });

  it('go to no other URL, whatever its name, and not to a server that opts out', async () => {
    const server = await protectedServer();
    const user = await signedIn(server);
    const other = await serve({ '/mcp': redirect(server.url, 307) });
    for (const s of [{ url: `${other.url}/mcp` }, { url: `${server.url}/2` }, { oauth: false }])
      expect(toolsOf(await user.start({ mcpServers: { s } }))).toEqual([]);
    expect([tokensSent(other), tokensSent(server.site)]).toEqual([[], []]);
  });

  it.each(['local', 'remote'])("go to no server of a %s agent's image", async (mode) => {
    const server = await protectedServer();
    const { env } = await signedIn(server);
    const mcpServers = { s: { url: server.url } };
    const { agentx } = await MODES[mode]([calling('mcp.s.read'), 'Done'], {
      env,
      ...(mode === 'remote' && { mcpServers }),
      plugins: [logKeeper().plugin],
    });
    const events = eventsOf(agentx);
    const before = server.site.requests.length;
    await agentx.sessions.send((await newAgent(agentx, { mcpServers })).agentId, 'Go');
    expect(events.ofType('tool_result')).toMatchObject([{ isError: true }]);
    expect([server.site.requests.length > before, tokensSent(server.site)]).toEqual([true, []]);
  });
});
