import { existsSync } from 'node:fs';
import { mkdir, readFile, symlink } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CLI, hasTerminal, launch, modelFile, ROOT, toolpack, toolpackInTerminal } from '../support/command.js';
import { afterTest, calling, folder, writeFiles } from '../support/runtime.js';

const inTerminal = hasTerminal ? it : it.skip;
const withModel = (script, files = {}) => folder({ 'model.ts': modelFile(script), ...files });
const run = (...flags) => ['run', '--plugin', './model.ts', ...flags, 'Do it'];
const writing = (path) => calling('fs.write_file', { path, content: 'new' });

/** A loopback server that is not Ollama, so that nothing looks for one at its usual address. */
async function noOllama() {
  const server = createServer((_request, response) => response.writeHead(404).end());
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  afterTest(() => server.close());
  return { OLLAMA_HOST: `http://127.0.0.1:${server.address().port}` };
}

describe('toolpack run', () => {
  it('does a task with the plugins of the config file: the answer on stdout, progress on stderr', async () => {
    const script = `[
      { text: 'Looking.', calls: [{ name: 'fs.search', arguments: { path: '.', query: 'colour = ' } }] },
      { calls: [{ name: 'fs.replace_in_file', arguments: { path: 'a.ini', search: 'red', replace: 'blue' } }] },
      { calls: [{ name: 'exec.run_shell', arguments: { command: 'cat a.ini' } }] },
      ({ entries }) => /colour = \\w+/.exec(entries.at(-1).content)[0],
    ]`;
    const cwd = await withModel(script, {
      'toolpack.config.yaml': 'plugins: [./model.ts]',
      'a.ini': 'colour = red\r\n',
    });
    const { code, stdout, stderr } = await toolpack(['run', '--yes', 'Make it blue'], { cwd });
    expect([code, stdout]).toEqual([0, 'colour = blue\n']);
    expect(stderr).toMatch(/Looking\.\n→ fs.search .*✓ exec.run_shell .*40 tokens in, 20 out/s);
    expect(await readFile(join(cwd, 'a.ini'), 'utf8')).toBe('colour = blue\r\n');
  });

  it('keeps keys out of --json', async () => {
    const key = 'sk-0123456789abcdef';
    const cwd = await withModel([calling('fs.read_file', { path: '.env' }), 'Done.'], { '.env': key });
    const { stdout } = await toolpack(run('--json'), { cwd, env: { OPENAI_API_KEY: key } });
    expect(stdout).toContain('[redacted]');
    expect(stdout).not.toContain(key);
  });

  it('names a misspelt provider', async () => {
    const { stderr } = await toolpack(['run', '--provider', 'opnai', 'Hi'], {
      cwd: await folder(),
      env: await noOllama(),
    });
    expect(stderr).toContain('There is no provider "opnai"');
  });

  it('prints one event a line with --json', async () => {
    const { stdout } = await toolpack(run('--json'), {
      cwd: await withModel([calling('fs.exists', { path: 'a' }), 'No']),
    });
    const types = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).type);
    expect(types.join(' ')).toBe(
      'run_start model_start tool_call_start tool_call_delta model_end tool_start tool_end model_start text_delta model_end run_end',
    );
  });

  it('reads the task from stdin, and passes --model and --mode on', async () => {
    const cwd = await withModel(
      '({ model, system, entries }) => [model, /web/.test(system), entries[0].content[0].text].join()',
    );
    const { stdout } = await toolpack(['run', '-p', './model.ts', '--model', 'big', '--mode', 'chat'], {
      cwd,
      input: 'Piped',
    });
    expect(stdout).toBe('big,true,Piped\n');
  });

  it('denies a write when there is no terminal, and says why', async () => {
    const cwd = await withModel([writing('a.txt'), 'I could not.']);
    expect((await toolpack(run(), { cwd })).stderr).toMatch(/fs.write_file.*no terminal.*--yes/);
    expect(existsSync(join(cwd, 'a.txt'))).toBe(false);
  });

  it('stops after 50 rounds, with exit code 3', async () => {
    const cwd = await withModel(
      "({ tools, entries }) => tools.length ? { calls: [{ name: 'fs.exists', arguments: { path: String(entries.length) } }] } : String(entries.length)",
    );
    expect(await toolpack(run(), { cwd })).toMatchObject({
      code: 3,
      stdout: '101\n',
      stderr: expect.stringContaining('maxToolRounds'),
    });
  });

  it.each([
    [1, run(), /PROVIDER_ERROR/],
    [2, run('--mode', 'agnt'), /MODE_NOT_FOUND.*Did you mean "agent"/],
    [2, run('--provider', 'scriptd'), /PROVIDER_NOT_FOUND.*Did you mean "scripted"/],
    [2, run('--max-rounds', 'many'), /whole number/],
    [2, ['run'], /Give a task/],
    [2, ['run', 'Do it'], /No model is connected.*OPENAI_API_KEY/],
    [2, ['rnu'], /Did you mean run/],
  ])('exits with %i for %j', async (code, args, message) => {
    const result = await toolpack(args, { cwd: await withModel([]), env: await noOllama() });
    expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(message) });
  });

  it('cleans up and exits with 130 on SIGINT, although a tool ignores the abort', async () => {
    const stubborn = `export default {
      manifest: { name: 'stubborn', version: '1.0.0', apiVersion: 1 },
      setup(ctx) {
        ctx.defer(() => console.error('cleaned up'));
        ctx.add('tools', { name: 'spin', description: '', effects: [], parameters: {}, execute: () => new Promise(() => setInterval(() => {}, 50)) });
      },
    };`;
    const cwd = await withModel([calling('spin')], { 'stubborn.js': stubborn });
    const { child, waitFor, done } = await launch(process.execPath, [CLI, ...run('-p', './stubborn.js')], {
      cwd,
      input: '',
    });
    await waitFor('→ spin', 'stderr');
    child.kill('SIGINT');
    expect(await done).toMatchObject({ code: 130, stderr: expect.stringMatching(/cleaned up\nInterrupted/) });
  });

  inTerminal('asks before each write, takes no, yes and always, and passes no escape sequence on', async () => {
    const cwd = await withModel([
      writing('no'),
      writing('yes'),
      writing('always'),
      writing('unasked'),
      'Done\u001b]0;title\u0007',
    ]);
    const { child, waitFor, done } = await toolpackInTerminal(run(), { cwd });
    for (const answer of ['no', 'yes', 'always']) {
      await waitFor(`path: ${answer}`);
      await waitFor('[N]o: ');
      child.stdin.write(`${answer[0].toUpperCase()}\r`);
    }
    expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining('Done\\u{1b}]0;title\\u{7}') });
    expect(['no', 'yes', 'always', 'unasked'].map((name) => existsSync(join(cwd, name)))).toEqual([
      false,
      true,
      true,
      true,
    ]);
  });

  inTerminal('stops at Ctrl+C in a question', async () => {
    const cwd = await withModel([writing('a.txt'), 'Done']);
    const { child, waitFor, done } = await toolpackInTerminal(run(), { cwd });
    await waitFor('[N]o: ');
    child.stdin.write('\u0003');
    expect([(await done).code, existsSync(join(cwd, 'a.txt'))]).toEqual([130, false]);
  });
});

describe('toolpack call', () => {
  it('needs no model, and tells success from failure and from bad usage', async () => {
    const cwd = await folder({ 'a.txt': 'hello\n' });
    expect(await toolpack(['call', 'fs.read_file', '{"path":"a.txt"}'], { cwd })).toMatchObject({
      code: 0,
      stdout: 'hello\n',
    });
    expect(await toolpack(['call', 'fs.red_file'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"fs.read_file"?'),
    });
    expect(await toolpack(['call', 'fs.read_file', '{path}'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('JSON'),
    });
    expect((await toolpack(['call', 'exec.run_shell', '{"command":"touch b"}'], { cwd })).code).toBe(1);
    expect(existsSync(join(cwd, 'b'))).toBe(false);
  });
});

describe('config files', () => {
  it('layer as project, global, workspace, and the global one is created', async () => {
    const HOME = await folder();
    const cwd = await withModel('({ system }) => system', {
      'toolpack.config.json': { systemPrompt: 'project', baseContext: false },
    });
    const prompt = async () => (await toolpack(run(), { cwd, env: { HOME } })).stdout.trim();
    const file = '.toolpack/config/toolpack.config.json';

    expect([await prompt(), await readFile(join(HOME, file), 'utf8')]).toEqual(['project', '{}\n']);
    await writeFiles(HOME, { [file]: { systemPrompt: 'global' } });
    expect(await prompt()).toBe('global');
    await writeFiles(cwd, { [file]: { systemPrompt: 'workspace' } });
    expect(await prompt()).toBe('workspace');
  });

  const mark =
    "require('node:fs').writeFileSync('ran', ''); module.exports = { name: 'm', displayName: 'M', systemPrompt: '' };";
  it.each([
    [{ 'toolpack.config.json': { plugins: ['./mark.cjs'] } }],
    [{ 'toolpack.config.cjs': mark }],
    [{ 'toolpack.config.json': { $import: './mark.cjs' } }],
    [{ 'toolpack.config.json': { customModes: [{ use: './mark.cjs' }] } }],
    [{ 'toolpack.config.json': { providers: { './mark.cjs': {} } } }],
    [
      {
        '.toolpack/config/toolpack.config.json': {
          providers: { openai: { baseUrl: 'http://127.0.0.1:1', apiKey: 'hidden' } },
        },
      },
    ],
    [{ 'toolpack.config.json': { providers: { 'exec-tools': {} } } }],
    [{ 'toolpack.config.json': { modeOverrides: { chat: { allowedToolCategories: [] } } } }],
    [{ 'toolpack.config.json': { customModes: [{ name: 'chat', displayName: 'Chat', systemPrompt: '' }] } }],
    [{ 'toolpack.config.json': { security: { allowedPaths: ['/'] } } }],
    [{ 'toolpack.config.json': { policy: { effects: { shell: 'allow' } } } }],
    [{ 'toolpack.config.json': { logging: { enabled: true, filePath: 'ran' } } }],
  ])('need trust for %j', async (files) => {
    const cwd = await folder({ ...files, 'mark.cjs': mark });
    const { code, stderr } = await toolpack(['plugins'], { cwd });
    expect([code, existsSync(join(cwd, 'ran'))]).toEqual([2, false]);
    expect(stderr).toMatch(/^CONFIG_UNTRUSTED.*--trust/s);
    expect(stderr).not.toContain('hidden');
  });

  it('need trust to override a limit of the global file', async () => {
    const file = '.toolpack/config/toolpack.config.json';
    const cwd = await folder({ [file]: { tools: { enabledTools: [] } } });
    const HOME = await folder({ [file]: { tools: { enabledTools: ['fs.list_dir'] } } });
    expect((await toolpack(['plugins'], { cwd, env: { HOME } })).stderr).toMatch(/^CONFIG_UNTRUSTED/);
    expect((await toolpack(['plugins'], { cwd })).code).toBe(0);
  });

  it('are shown whole in the question, except for their keys', async () => {
    const keycloak = { command: 'false', args: ['x'.repeat(9000), 'the-end'], env: { API_KEY: 'hidden' } };
    const cwd = await folder({ 'toolpack.config.json': { mcpServers: { keycloak } } });
    const { stderr } = await toolpack(['plugins'], { cwd });
    expect(stderr).toMatch(/"keycloak":\{"command":"false".*the-end.*"API_KEY":"\*\*\*"/);
  });

  it('get a warning for a misspelt tool in a rule, or mode in an override', async () => {
    const policy = { rules: [{ tool: ['fs.*', 'fs.delet_file'], action: 'deny' }] };
    const cwd = await folder({ 'toolpack.config.json': { policy, modeOverrides: { caht: { systemPrompt: '' } } } });
    const { stderr } = await toolpack(['check'], { cwd });
    expect(stderr.match(/Did you mean ".*"/g)).toEqual(['Did you mean "fs.delete_file"', 'Did you mean "chat"']);
  });

  it('need no trust to tighten security, and run no other code in the folder', async () => {
    const config = {
      security: { allowShell: false },
      policy: { rules: [{ tool: 'x', action: 'deny' }] },
      tools: { maxToolRounds: 2 },
    };
    const cwd = await folder({ 'toolpack.config.json': config, '.config/config.cjs': mark });
    expect([(await toolpack(['plugins'], { cwd })).code, existsSync(join(cwd, 'ran'))]).toEqual([0, false]);
  });

  inTerminal('are trusted once, until a risky setting changes', async () => {
    const options = {
      cwd: await folder({ 'toolpack.config.json': { plugins: ['./mark.cjs'] }, 'mark.cjs': mark }),
      env: { HOME: await folder() },
    };
    const { child, waitFor, done } = await toolpackInTerminal(['plugins'], options);
    await waitFor('Trust it?');
    child.stdin.write('y\r');
    expect((await done).code).toBe(0);

    await writeFiles(options.cwd, { 'toolpack.config.json': { plugins: ['./mark.cjs'], systemPrompt: 'harmless' } });
    expect((await toolpack(['plugins'], options)).code).toBe(0);
    await writeFiles(options.cwd, { 'toolpack.config.json': { plugins: ['./mark.cjs'], workspaceRoot: '/' } });
    expect((await toolpack(['plugins'], options)).code).toBe(2);
  });
});

describe('for authors', () => {
  it('toolpack plugins shows order, source, contributions and taps', async () => {
    const { stdout } = await toolpack(
      ['plugins', '-p', './examples/notes-signature.ts', '-p', './examples/notes.ts', '--trust'],
      { cwd: ROOT },
    );
    expect(stdout).toMatch(
      /\d+\. notes 1.2.0 \(examples\/notes.ts; the command line, plugins\[1\]\)\s+services: notes\s+tools: notes.save/,
    );
    expect(stdout).toMatch(/notes.save\s+\d+\. notes-signature .*\s+requires: notes \^1.2\s+taps: noteSaving/);
  });

  it('toolpack check reports all problems at once', async () => {
    const one = (name, rest) =>
      `export default { manifest: { name: '${name}', version: '1.0.0', apiVersion: 1 }, setup(ctx) { ${rest} } };`;
    const cwd = await folder({
      'toolpack.config.json': {
        plugins: ['./p/*.ts', 'loging'],
        tools: { maxToolRound: 1 },
        defaultMode: 'caht',
        providers: { openai: {} },
      },
      'p/syntax.ts': 'export default {',
      'p/throws.ts': one('throws', 'throw new Error("no")'),
      'p/hook.ts': one('hook', 'ctx.tap("histroy", () => {})'),
      'p/schema.ts': one(
        'schema',
        'ctx.add("tools", { name: "t", description: "", parameters: { type: "thing" }, execute() {} })',
      ),
    });
    const { code, stderr } = await toolpack(['check', '--trust'], { cwd });
    expect([code, [...new Set(stderr.match(/^[A-Z_]{8,}/gm))].sort()]).toEqual([
      1,
      [
        'CONFIG_INVALID',
        'HOOK_UNKNOWN',
        'MODE_NOT_FOUND',
        'PLUGIN_LOAD_FAILED',
        'PLUGIN_NOT_FOUND',
        'PLUGIN_SETUP_FAILED',
        'TOOL_INVALID',
      ],
    ]);
  });

  const capped = { providers: { openai: { maxTools: 2 } } };
  const noSearch = { plugins: [{ use: 'tool-search', enabled: false }] };
  it.each([
    [
      { providers: { openai: {}, anthropic: {} }, retry: { fallbacks: ['a-model', { provider: 'antropic' }] } },
      /retry.fallbacks names "antropic".*Did you mean "anthropic"\?\s+1 problem/,
    ],
    [{ ...capped, ...noSearch }, /"openai" takes 2 tools at most, but would get \d+.*\s+1 problem/],
    [{ ...capped, ...noSearch, tools: { enabledTools: ['fs.stat', 'fs.tree'] } }, /^No problems/],
    [{ providers: { openai: { maxTools: 75 } }, ...noSearch, security: { allowNetwork: false } }, /^No problems/],
    [
      {
        server: { tokens: ['${UNSET_A}', '${PATH}', '${UNSET_B:-b}'].map((token) => ({ token, containers: '*' })) },
        dataPath: '${UNSET_C}',
      },
      /"server.tokens".*UNSET_A is not set.\s.*"dataPath".*UNSET_C is not set.\s+2 problems/,
    ],
    [
      { cluster: { postgresUrl: '${UNSET_A}', temporalAddress: '${UNSET_B}', apiKey: '${UNSET_C}' } },
      /UNSET_A.*UNSET_B.*UNSET_C is not set.\s+3 problems/s,
    ],
    [{ server: { tokens: 5 } }, /^CONFIG_INVALID.*"server.tokens" must be/],
    [{ workspaceRoot: 'nowhere' }, /nowhere, which is not a folder.\s+1 problem/],
    [{ modeOverrides: { agent: { blockedToolCategories: ['netwrok'] } } }, /Did you mean "network"\?\s+1 problem/],
    [{ policy: { rules: [{ category: 'filesytem', action: 'deny' }] } }, /Did you mean "filesystem"\?\s+1 problem/],
    [{ mcpServers: { gone: { command: 'no-such-program' } } }, /^The MCP server "gone" did not start.*\s+1 problem/],
    [{ ...capped, plugins: [{ use: 'retry', enabled: false }] }, /^No problems/],
  ])('toolpack check foresees what a run would meet with %j', async (config, verdict) => {
    const cwd = await folder({ 'toolpack.config.json': config });
    const { code, stdout, stderr } = await toolpack(['check', '--trust'], { cwd });
    expect(stdout + stderr).toMatch(verdict);
    expect(code).toBe(stdout ? 0 : 1);
  });

  it('toolpack new writes starts that load, pass their tests and type-check', async () => {
    const cwd = await folder({
      'toolpack.config.json': { plugins: ['./my-*/index.ts'] },
      'package.json': { type: 'module' },
    });
    await mkdir(join(cwd, 'node_modules'));
    await symlink(ROOT, join(cwd, 'node_modules/toolpack-runtime'), 'dir');
    const kinds = ['plugin', 'tools', 'provider'];
    for (const kind of kinds) expect((await toolpack(['new', kind, `my-${kind}`], { cwd })).code).toBe(0);

    expect((await toolpack(['new', 'tools', 'my-tools'], { cwd })).code).toBe(2);
    expect(await toolpack(['check', '--trust'], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('No problems'),
    });
    const tests = await launch(process.execPath, ['--test', ...kinds.map((kind) => `my-${kind}/index.test.mjs`)], {
      cwd,
    });
    expect(await tests.done).toMatchObject({ code: 0, stdout: expect.stringContaining('pass 3') });

    const compilerOptions = { rootDir: '/', typeRoots: [join(ROOT, 'node_modules/@types')] };
    await writeFiles(cwd, {
      'tsconfig.json': { extends: join(ROOT, 'tsconfig.json'), compilerOptions, include: ['my-*/*.ts'] },
    });
    expect(
      await (await launch(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd })).done,
    ).toMatchObject({ code: 0, stdout: '' });
  }, 180_000);

  it('the published schema describes every section to editors', async () => {
    const { properties } = JSON.parse(await readFile(join(ROOT, 'dist/config.schema.json'), 'utf8'));
    expect(properties.tools.anyOf[1].properties.maxToolRounds).toMatchObject({
      type: 'integer',
      default: 5,
      description: expect.any(String),
    });
    expect(JSON.stringify(properties.plugins)).toContain('"enabled"');
  });
});

describe('npm start', () => {
  const start = async (...args) =>
    (await launch('npm', ['start', '--silent', '--', ...args], { cwd: ROOT, env: await noOllama(), input: '' })).done;

  it('gives a tour when there is no model, and says that the model is scripted', async () => {
    const { code, stdout, stderr } = await start();
    expect(code).toBe(0);
    expect(stderr).toMatch(/the model is scripted.*OPENAI_API_KEY.*✓ fs.read_file.*outside the workspace/s);
    expect(stdout).toMatch(/^\[scripted\].*secret-redactor.ts.*toolResult/s);
  });

  it('never answers a real task from a script', async () => {
    expect(await start('What is 2 + 2?')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('No model is connected'),
    });
  });
});
