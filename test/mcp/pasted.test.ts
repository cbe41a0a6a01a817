import { symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { serve } from '../network/server.js';
import { succeeding } from '../network/services.js';
import { toolpack } from '../support/command.js';
import { folder, start } from '../support/runtime.js';
import { askingServer } from './asking-server.js';
import { fixtureServer } from './fixture-server.js';
import { answerWith, fixture, logKeeper, toolsOf } from './servers.js';

const facts = async (sdk) => JSON.parse(await succeeding(sdk, 'mcp.f.facts', {}));
const { PATH } = process.env;

async function pasted(mcpServers, { env, files } = {}) {
  const log = logKeeper();
  const cwd = await folder({ 'toolpack.config.json': { mcpServers }, ...files });
  return { cwd, log: log.lines, sdk: await start({ cwd, env: { PATH, ...env }, plugins: [log.plugin] }) };
}

describe('an entry pasted from another host', () => {
  it("has an editor's variables filled in", async () => {
    const HOME = await folder();
    await symlink(process.execPath, join(HOME, 'node'));
    const env = {
      A: '${workspaceFolderBasename}${/}${pathSeparator}',
      B: '${userHome} ${CLAUDE_PROJECT_DIR} ${workspaceFolder:app}',
      C: '${input:my-region} ${env:MY_REGION} {env:MY_REGION} $MY_REGION',
      D: '$NOT_SET pa$MY_REGION',
      E: null,
    };
    const args = [...fixture.args.slice(0, 2), '${workspaceFolder}/s.mjs', '--serve', 8080];
    const files = { 's.mjs': `import ${JSON.stringify(fixture.args[2])};`, 'sub/file': '' };
    const f = { type: 'stdio', command: '~/node', args, cwd: '${workspaceRoot}/sub', env, dev: { watch: '*' } };
    const { sdk, cwd } = await pasted({ f }, { env: { HOME, MY_REGION: 'eu' }, files });
    const seen = await facts(sdk);
    expect(seen.cwd).toBe(join(cwd, 'sub'));
    const filled = { A: `${basename(cwd)}//`, B: `${HOME} ${cwd} ${cwd}`, C: 'eu eu eu eu', D: env.D };
    expect(seen.env).toEqual({ PATH, HOME, ...filled });
  });

  it('takes a command as a list, and an envFile as people save it', async () => {
    const files = { '.env': '\uFEFFA=1\r\n\r\n# A note\r\nexport B="two words"\r\nC=file\r\nAPI_KEY=key-0123456789' };
    const command = [fixture.command, ...fixture.args];
    const f = { type: 'local', command, envFile: '${workspaceFolder}/.env', environment: { C: 'entry' }, timeout: 0 };
    const { sdk } = await pasted({ f }, { files });
    expect((await facts(sdk)).env).toEqual({ PATH, A: '1', B: 'two words', C: 'entry', API_KEY: '[redacted]' });
  });

  it('gets the proxy and certificate variables, unless it sets its own', async () => {
    const network = { HTTPS_PROXY: 'http://a', http_proxy: 'http://b', NO_PROXY: 'c', SSL_CERT_DIR: '/d' };
    const env = { ...network, REQUESTS_CA_BUNDLE: '/e', all_proxy: 'socks5://old', OTHER: 'no' };
    const { sdk } = await pasted({ f: { ...fixture, env: { ALL_PROXY: 'socks5://new' } } }, { env });
    expect((await facts(sdk)).env).toEqual({ PATH, ...network, REQUESTS_CA_BUNDLE: '/e', ALL_PROXY: 'socks5://new' });
  });

  it('is switched off in each way, without a word', async () => {
    const gone = { command: 'no-such-program', args: ['${input:unset}'] };
    const { log, sdk } = await pasted({
      a: { ...gone, disabled: true },
      b: { ...gone, enabled: false },
      c: { ...gone, isActive: false },
    });
    expect([log, toolsOf(sdk)]).toEqual([[], []]);
  });

  it('names its address and its tools in each way', async () => {
    const handler = createMcpHandler(() => askingServer());
    const { url } = await serve((request, response) => answerWith(handler, request, response));
    const { sdk, log } = await pasted({
      gemini: { httpUrl: url, includeTools: ['form', 'page'], excludeTools: ['page'], trust: true },
      windsurf: { serverUrl: url, includeTools: ['form', 'page'], disabledTools: ['form'] },
      copilot: { type: 'http', url, tools: ['roots'] },
      cline: { transportType: 'streamableHttp', url, tools: ['*'], autoApprove: [], oauth: false },
    });
    expect(log).toEqual([]);
    const names = toolsOf(sdk).filter((name) => !name.startsWith('mcp.cline.'));
    expect(names).toEqual(['mcp.gemini.form', 'mcp.windsurf.page', 'mcp.copilot.roots']);
    expect(toolsOf(sdk)).toContain('mcp.cline.slow');
  });

  it.each([{}, { type: 'SSE' }, { transportType: 'sse' }])('reaches the older HTTP transport with %j', async (more) => {
    let transport;
    const { url, requests } = await serve(async ({ method, path, body }, response) => {
      if (path === '/messages') return transport.handlePostMessage(response.req, response, JSON.parse(body));
      if (method !== 'GET') return response.writeHead(405).end();
      transport = new SSEServerTransport('/messages', response);
      await fixtureServer().connect(transport);
    });
    const { sdk } = await pasted({ f: { url: `${url}/sse`, ...more } });
    expect((await facts(sdk)).pid).toBe(process.pid);
    expect(requests[0].method).toBe(Object.keys(more).length > 0 ? 'GET' : 'POST');
  });

  it('shows which variables it sends when it asks to be trusted', async () => {
    const headers = { A: '$ONE', B: 'Bearer ${env:TWO}', C: '${input:the-third}', D: '{env:FOUR}', E: 'literal' };
    const cwd = await folder({
      'toolpack.config.json': { mcpServers: { f: { httpUrl: (await serve()).url, headers } } },
    });
    const { stderr } = await toolpack(['plugins'], { cwd });
    expect(stderr).toContain(JSON.stringify({ ...headers, B: '***${env:TWO}', E: '***' }));
  });

  it('says what cannot be had here', async () => {
    const { url } = await serve();
    const { log } = await pasted({
      a: { command: 'node', env: { KEY: '${input:api-key}' } },
      b: { command: '${command:python.interpreterPath}' },
      c: { command: 'node', envFile: 'gone.env' },
      d: { type: 'ws', url: url.replace('http', 'ws') },
      e: { url },
    });
    expect(log.toSorted()).toEqual([
      expect.stringContaining('API_KEY is not set'),
      expect.stringContaining('Only an editor can fill in ${command:python.interpreterPath}'),
      expect.stringContaining('gone.env'),
      expect.stringContaining('http or https'),
      expect.stringMatching(/Nothing here.*404/),
    ]);
  });
});
