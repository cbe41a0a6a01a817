import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CLI, launch, modelFile, toolpack } from '../support/command.js';
import { afterTest, folder } from '../support/runtime.js';
import { CHAT, doing, MODEL, saying } from './chat-support.js';

const project = (files = {}) => folder({ 'model.ts': MODEL, ...files });
const chat = (lines, options, ...flags) => toolpack([...CHAT, ...flags], { input: lines.join('\n'), ...options });

async function unusedServer() {
  const server = createServer((_request, response) => response.writeHead(404).end());
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  afterTest(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

describe('toolpack chat in a pipe', () => {
  it('takes each line as a message or a command, however the lines were saved', async () => {
    const input = '\ufeffone\r\n\r\n/MODEL big\r\n/usr/bin is a path\r\n/exit\r\nunheard';
    const { code, stdout, stderr } = await chat([input], { cwd: await project() });
    expect(stdout).toBe('small heard ["one"]\nThe model is now big.\nbig heard ["one","/usr/bin is a path"]\n');
    expect(stderr).toMatch(/^100 tokens in, 20 out, \$0\.0015/);
    expect(code).toBe(0);
  });

  it('refuses what needs approval, unless --yes is given', async () => {
    const cwd = await project();
    const write = [doing('fs.write_file', { path: 'a', content: 'new' }), 'y'];
    expect((await chat(write, { cwd })).stdout).toMatch(/Result: .*no terminal to ask in. Pass --yes/);
    expect(await readdir(cwd)).toEqual(['model.ts']);
    expect((await chat(write, { cwd }, '--yes')).stderr).toMatch(/✓ fs.write_file a · \d/);
    expect(await readFile(join(cwd, 'a'), 'utf8')).toBe('new');
  });

  it('summarises on /compact, and goes on from the summary', async () => {
    const cwd = await project({
      'model.ts': modelFile('({ system, entries }) => /kept: (.*)/.exec(system)?.[1] ?? JSON.stringify(entries)'),
    });
    const { stdout, stderr } = await chat(['/compact', 'one', '/COMPACT the ports', 'two'], { cwd });
    expect(stderr).toContain('nothing to summarise');
    expect(stdout.split('\n')[1]).toMatch(/^(?!.*compact).*notes on it.\]\\nthe ports.*"two"/i);
  });

  it("shows a script's calls under it", async () => {
    const line = doing('code.run', { code: 'for (let n = 0; n < 12; n++) await tools.fs_exists({ path: "a" })' });
    const { stderr } = await chat([line], { cwd: await project() }, '-p', 'code-mode');
    expect(stderr).toMatch(/✓ code.run .*\n( {2}✓ fs.exists {"path":"a"}\n){10} {2}and 2 more/);
  });

  it('says when a turn stopped at a limit', async () => {
    const cwd = await project({ 'toolpack.config.json': { tools: { maxToolRounds: 1 } } });
    const { stderr } = await chat([doing('fs.list_dir', { path: '.' })], { cwd });
    expect(stderr.match(/The turn stopped at its maxToolRounds limit/g)).toHaveLength(1);
  });

  it('passes on no escape sequence', async () => {
    const lines = [saying('a\x1b[2Jb\x9b'), doing('fs.read_file', { path: '\x1b[2J' })];
    const { stdout, stderr } = await chat(lines, { cwd: await project() });
    expect(stdout).toContain('a\\u{1b}[2Jb\\u{9b}');
    expect(stdout + stderr).not.toContain('\x1b');
  });

  it('goes on after a failed turn or command, and ends with 1', async () => {
    const cwd = await project({ 'model.ts': modelFile(['First.']) });
    const lines = ['a', 'b', '/mdoe', '/mode agnet', '/model nobody x', '/reload sessions', '/help'];
    const { code, stdout, stderr } = await chat(lines, { cwd });
    expect(stderr).toMatch(/no reply for request 2.*mean "\/mode".*no mode "agnet".*no provider "nobody".*holds this/s);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^First\.\nCommands\n/)]);
  });

  it('lists the tools of the chosen mode, and the plugins, and reloads them', async () => {
    const lines = ['/mode chat', '/mode', '/tools', '/mode none', '/tools READ_file_', '/plugins', '/reload', 'hi'];
    const { stdout, stderr } = await chat(lines, { cwd: await project() });
    expect(stdout).toMatch(/chat \(current\).*\d+ tools\n {2}network +http.get[^\n]*\nThe mode is now none/s);
    expect(stdout).toMatch(/1 tool\n {2}fs.read_file_range .*puppet 1.0.0 +model.ts.*heard \["hi"]/s);
    expect(stderr).toContain('Plugin puppet reloaded');
  });

  it('continues the conversation of this folder in which something was last said', async () => {
    const [cwd, other] = [await project({ 'toolpack.config.json': { dataPath: 'own.db' } }), await project()];
    const env = { HOME: await folder() };
    const first = await chat(['old'], { cwd, env }, '--trust', '--continue');
    expect(first.stderr).toContain('no conversation yet');
    await chat(['one'], { cwd, env }, '--trust');
    await chat(['/help'], { cwd, env }, '--trust');
    await chat(['elsewhere'], { cwd: other, env });
    expect((await chat(['two'], { cwd, env }, '--trust', '--continue')).stdout).toBe('small heard ["one","two"]\n');
    expect(await readdir(cwd)).toEqual(['model.ts', 'toolpack.config.json']);
  });

  it('keeps two chats apart, and continues one that was killed', async () => {
    const options = { cwd: await project(), env: { HOME: await folder() } };
    const first = await launch(process.execPath, [CLI, ...CHAT], options);
    first.child.stdin.write('one\n');
    await first.waitFor('heard ["one"]');
    const second = await chat(['other'], options, '--continue');
    expect([second.stdout, second.stderr]).toEqual(['small heard ["other"]\n', expect.stringMatching('another chat')]);

    first.child.stdin.write(`${saying('Half', { until: 'never' })}\n`);
    await first.waitFor('Half');
    first.child.kill('SIGKILL');
    await first.done;
    expect((await chat(['two'], options, '--continue')).stdout).toMatch(/^small heard \["one",.*Half.*"two"]\n$/);
  });

  it('ends with 130 on Ctrl+C', async () => {
    const { child, waitFor, done } = await launch(process.execPath, [CLI, ...CHAT], { cwd: await project() });
    child.stdin.write(`${saying('Half', { until: 'never' })}\n`);
    await waitFor('Half');
    child.kill('SIGINT');
    expect(await done).toMatchObject({ code: 130, stdout: 'Half\n' });
  });

  it('masks keys in the question about trust, but not what would run or where a key would go', async () => {
    const auth = {
      command: 'node',
      args: ['server.js', '--token', 'hidden1', '--api-key=hidden2'],
      env: { ANY: 'hidden3', PIN: 987654, NODE_OPTIONS: '-r ./first.js' },
    };
    const reference = ['$', '{MY_KEY}'].join('');
    const keys = { url: `${await unusedServer()}/?key=hidden4`, headers: { 'x-any': `hidden5 ${reference}` } };
    const { stderr } = await chat([], {
      cwd: await project({ 'toolpack.config.json': { mcpServers: { auth, keys } } }),
    });
    expect(JSON.parse(/mcpServers: (.*)/.exec(stderr)[1])).toEqual({
      auth: {
        command: 'node',
        args: ['server.js', '--token', '***', '--api-key=***'],
        env: { ANY: '***', PIN: '***', NODE_OPTIONS: '-r ./first.js' },
      },
      keys: { url: keys.url.replace('hidden4', '***'), headers: { 'x-any': `***${reference}` } },
    });
  });

  it('says where each setting comes from, with keys masked', async () => {
    const server = {
      command: 'x',
      args: [
        '--token',
        'hidden1',
        '--api-key=hidden2',
        'postgres://me:hidden3@127.0.0.1/db',
        'https://127.0.0.1/?key=hidden4',
      ],
      env: { ANY: 'hidden5' },
    };
    const cwd = await project({
      'toolpack.config.json': {
        systemPrompt: 'weak',
        model: 'kept',
        mcpServers: { keycloak: server },
        plugins: [{ use: 'mcp', enabled: false }],
      },
      '.toolpack/config/toolpack.config.yaml': `systemPrompt: strong\nproviders: { openai: { apiKey: hidden6, baseUrl: "${await unusedServer()}" } }`,
    });
    const env = { HOME: await folder(), ANTHROPIC_API_KEY: 'hidden7', TOOLPACK_SDK_LOG_LEVEL: 'warn' };
    const { stdout } = await chat(['/config'], { cwd, env }, '--trust');
    expect(stdout).toContain('The environment\n  logging.level = warn\n  ANTHROPIC_API_KEY = ***');
    expect(stdout).toContain('toolpack.config.yaml\n  systemPrompt = strong\n  providers.openai.apiKey = ***');
    expect(stdout).toContain(`${cwd}/toolpack.config.json\n  model = kept\n  mcpServers.keycloak.command = x`);
    expect(stdout).not.toMatch(/hidden|weak/);
    expect(await readFile(join(env.HOME, '.toolpack/config/toolpack.config.json'), 'utf8')).toBe('{}\n');
  });
});
