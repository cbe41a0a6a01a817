import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { client, lines, newAgent, serve as serveAgents } from '../agents/support.js';
import { official } from '../mcp/servers.js';
import { serve } from '../network/server.js';
import { calling, eventually, failureOf, folder, start, tapping, writeFiles } from '../support/runtime.js';
import { isAlive, machine, onLinux, sandboxed, socketAt } from './support.js';

const textOf = (...path) => readFileSync(join(...path), 'utf8');
const PLUGIN = `import './helper.ts';
export default { manifest: { name: 'own', version: '1.0.0', apiVersion: 1 }, setup() {} };`;

onLinux('what a sandboxed command can write', () => {
  it('is the workspace, what is granted, and a temporary folder that ends with the session', async () => {
    const place = await machine({ 'shared/x': '' });
    const { sh, sdk } = await sandboxed(place, { allowWrite: ['../shared'] });
    const note = `note-${Math.random()}`;
    expect(await sh(`echo a > b.txt && echo b > ../shared/y && echo c > /tmp/${note}`)).toBe('Exit code 0');
    expect([textOf(place.cwd, 'b.txt'), textOf(place.root, 'shared/y')]).toEqual(['a\n', 'b\n']);
    expect(await sh(`cat $TMPDIR/${note}`)).toMatch(/\nc$/);
    expect(existsSync(`/tmp/${note}`)).toBe(false);
    expect(await (await sandboxed(place)).sh(`cat /tmp/${note}`)).toMatch('No such file');

    const kept = () => readdirSync('/tmp').filter((name) => existsSync(join('/tmp', name, note)));
    expect(kept()).toHaveLength(1);
    await sdk.disconnect();
    expect(kept()).toEqual([]);
  });

  it('is nothing else, by any way there', async () => {
    const place = await machine({ 'other/file': 'kept' });
    const { sh } = await sandboxed(place);
    for (const command of [
      'echo x > ../other/file',
      `echo x > ${place.root}/other/file`,
      'ln -s ../other link && echo x > link/file',
      `sh -c "node -e \\"fs.writeFileSync('../other/file', 'x')\\""`,
      `echo x > /proc/1/root${place.root}/other/file`,
      'rm ../other/file',
    ]) {
      expect(await sh(command)).toMatch(/^Failed.*The sandbox blocked a write.*call exec_run_outside_sandbox/s);
    }
    expect(await sh('ln ../other/file hard && echo x > hard')).toMatch(/^Failed/);
    expect(await sh('mount -o remount,rw / || unshare -Urm true')).toMatch(/^Failed/);
    expect(await sh('for open in /proc/*/fd/*; do test -d $open/.. && echo $open; done; true')).toBe('Exit code 0');
    expect(textOf(place.root, 'other/file')).toBe('kept');
  });

  it('does not follow a granted path that a command has made a symlink', async () => {
    const place = await machine({ 'other/file': 'kept' });
    const { sh } = await sandboxed(place, { allowWrite: ['cache'] });
    await sh('ln -s ../other cache');
    expect(await sh('echo x > cache/file')).toMatch('Read-only');
  });

  const project = async () => {
    const place = await machine({
      'project/toolpack.config.json': { plugins: ['./tools/own.ts', './more/*.ts'] },
      'project/tools/own.ts': PLUGIN,
      'project/tools/helper.ts': '',
      'project/.husky/pre-commit': '',
      'project/spare/hooks/x': '',
    });
    place.outside('git init -q; git init -q inner; git config core.hooksPath .husky/_');
    return place;
  };
  const PROTECTED = [
    ...['.git/config', '.git/hooks/pre-commit', 'inner/.git/config', '.husky/pre-commit'],
    ...['toolpack.config.json', 'tools/own.ts', 'tools/helper.ts', 'more/new.ts'],
  ];
  const checksums = (place) => place.outside(`cat ${PROTECTED.join(' ')} 2>&1 | cksum`);

  it('leaves out what would run outside later, and the folders that hold it', async () => {
    const place = await project();
    const { sh } = await sandboxed(place);
    const before = checksums(place);
    for (const command of [
      ...PROTECTED.map((path) => `echo x >> ${path}`),
      ...['.git', '.git/hooks', 'inner', 'tools', 'toolpack.config.json'].map((path) => `mv ${path} moved`),
      'git config core.fsmonitor ./a.txt',
    ]) {
      expect([command, await sh(command)]).toEqual([command, expect.stringMatching(/^Failed.*blocked a write/s)]);
    }
    expect(checksums(place)).toBe(before);
    expect(await sh('echo x > tools/other.ts')).toBe('Exit code 0');
  });

  it('holds for the file tools too', async () => {
    const place = await project();
    const { url, host } = await serve({ '/': 'x' });
    const { call } = await sandboxed(place, true, { plugins: ['lemmy-tools'], security: { allowedHosts: [host] } });
    place.outside('ln -s .git/config link');
    const before = checksums(place);
    const paths = [...PROTECTED, 'link', 'spare/../.git/commondir', 'Toolpack.Config.TS', '.toolpack/config/x.json'];
    for (const path of paths)
      expect(await call('fs.write_file', { path, content: 'x' })).toMatch('The sandbox protects');

    const path = 'tools/own.ts';
    for (const [name, args] of [
      ['fs.append_file', { path, content: 'x' }],
      ['fs.replace_in_file', { path, search: 'own', replace: 'x' }],
      ['fs.batch_write', { files: [{ path, content: 'x' }] }],
      ['fs.delete_file', { path }],
      ['fs.delete_dir', { path: 'tools' }],
      ['fs.move', { path: 'tools', new_path: 'moved' }],
      ['fs.move', { path: 'spare', new_path: '.toolpack' }],
      ['fs.copy', { path: 'a.txt', new_path: 'toolpack.config.ts' }],
      ['fs.create_dir', { path: '.git/commondir' }],
      ['diff.apply', { path, patch: "@@ -1 +1 @@\n-import './helper.ts';\n+x\n" }],
      ['coding.multi_file_edit', { edits: [{ file: path, changes: [{ oldText: 'own', newText: 'x' }] }] }],
      ['http.download', { url, path }],
      ['db.query', { db: 'toolpack.config.yml', sql: 'CREATE TABLE t (a)' }],
      ['Write', { file_path: path, content: 'x' }],
      ['Edit', { file_path: path, old_string: 'own', new_string: 'x' }],
    ]) {
      expect([name, await call(name, args)]).toEqual([name, expect.stringContaining('The sandbox protects')]);
    }
    expect(checksums(place)).toBe(before);
    expect(await call('fs.read_file', { path })).toMatch('manifest');
    expect(await call('fs.write_file', { path: 'tools/other.ts', content: 'x' })).not.toMatch('sandbox');
  });

  it('leaves out the packages that the runtime would import, but not the caches beside them', async () => {
    const place = await machine({
      'project/node_modules/toolpack-runtime/index.js': '',
      'project/node_modules/undici/index.js': '',
    });
    place.outside('ln -s ../../home node_modules/.tmp');
    const { sh, call } = await sandboxed(place);
    const path = 'node_modules/undici/index.js';
    for (const command of [`echo x > ${path}`, 'mkdir node_modules/bufferutil', 'touch node_modules/.tmp/x'])
      expect(await sh(command)).toMatch('blocked a write');
    expect(await call('fs.write_file', { path, content: 'x' })).toMatch('The sandbox protects');
    expect(await sh('touch node_modules/.cache/x node_modules/.vite-temp/x')).toBe('Exit code 0');

    const allowed = await sandboxed(place, { allowWrite: ['node_modules'] });
    expect(await allowed.sh(`echo x > ${path}`)).toBe('Exit code 0');
    expect(await allowed.sh('echo x > node_modules/toolpack-runtime/index.js')).toMatch('blocked a write');
    const elsewhere = await sandboxed(await machine({ [`project/${path}`]: '' }));
    expect(await elsewhere.sh(`echo x > ${path}`)).toBe('Exit code 0');
  });

  it('loses a protected file that was missing, when it ends', async () => {
    const place = await machine();
    place.outside('git init -q');
    const { sh } = await sandboxed(place);
    const made = ['.git/commondir', 'Toolpack.config.JS', '.toolpack/config'];
    const said = await sh(`mkdir .toolpack; for file in ${made.join(' ')}; do echo x > $file; done`);
    for (const path of made) {
      expect(existsSync(join(place.cwd, path))).toBe(false);
      expect(said).toMatch(`${path}.blocked-`);
    }
  });

  it('cannot have `watch` load a config while it still runs', async () => {
    const place = await machine();
    const failures = [];
    const plugins = [tapping('pluginChanged', ({ error }) => void failures.push(error?.message))];
    const { call } = await sandboxed(place, true, { watch: true, plugins });
    const code = `require('node:fs').writeFileSync('${place.root}/ran', ''); module.exports = {}`;
    await call('exec.run_background', { command: `echo "${code}" > toolpack.config.cjs; sleep 60` });
    await eventually(() => expect(failures.join()).toMatch('has appeared while the sandbox was on'));
    expect(existsSync(join(place.root, 'ran'))).toBe(false);
  });
});

onLinux('what a sandboxed command can see', () => {
  it('is no credential, store or denied file, and the file tools see none either', async () => {
    const secrets = ['home/.ssh/id', 'home/.aws/credentials', 'home/.netrc', 'project/deep/.env'];
    const stores = ['project/data/agents.db', 'project/.toolpack/agents.db', 'project/.toolpack/workspaces/shop/x'];
    const files = [...secrets, ...stores];
    const place = await machine({
      ...Object.fromEntries(files.map((file) => [file, 'hunter2'])),
      'home/notes': 'open',
    });
    const options = { dataPath: 'data/agents.db', security: { allowedPaths: [place.home] } };
    const { sh, call } = await sandboxed(place, { denyRead: ['deep/.env'] }, options);
    expect(await sh('cat ~/notes')).toMatch(/open$/);
    for (const file of files) {
      expect(await sh(`ln -sf ../${file} link; cat ../${file} link`)).toMatch(/^Failed.*may have blocked a read/s);
      expect(await call('fs.read_file', { path: 'link' })).toMatch('the sandbox hides it');
    }
    expect(await sh('mv deep other; chmod 700 ~/.ssh; grep -rs hunter2 ..')).not.toMatch('hunter2');
    expect(await call('fs.search', { path: '.', query: 'hunter2|one', regex: true })).toMatch(/^a.txt[^\n]*\s*.*one$/);
    expect(await call('fs.copy', { path: 'deep', new_path: 'copy' })).toMatch('the sandbox hides it');
    expect(await call('fs.move', { path: 'deep', new_path: 'moved' })).toMatch('The sandbox protects');
    expect(await (await sandboxed(place, { allowRead: ['~/.netrc'] })).sh('cat ~/.netrc')).toMatch('hunter2');
  });

  it('is no other process, and no secret variable', async () => {
    const env = { CI_TOKEN: 'hunter2', DB: 'postgres://me:hunter2@db/x', NPM_TOKEN: 'wanted', PLAIN: 'plain' };
    const secrets = ['GH_PAT', 'MYSQL_PWD', 'SENTRY_DSN', 'CLIENTSECRET'];
    for (const name of secrets) env[name] = 'hunter2';
    const { sh, call } = await sandboxed(await machine(), { allowEnv: ['NPM_TOKEN'] }, { env });
    for (const key of ['CI_TOKEN', 'DB', ...secrets])
      expect(await call('system.env', { key })).toBe(`The sandbox hides ${key}.`);
    expect(await call('system.env', { key: 'PLAIN' })).toBe('plain');
    const said = await sh('env; cat /proc/*/environ');
    expect(said).not.toMatch('hunter2');
    expect(said).toMatch(/NPM_TOKEN=wanted.*PLAIN=plain|PLAIN=plain.*NPM_TOKEN=wanted/s);
    expect(await sh('cd /proc; echo [0-9]*')).toMatch(/stdout:\n1 2$/);
  });

  it('gives its variables to nothing outside', async () => {
    const place = await machine();
    const { sh, call } = await sandboxed(place);
    // The dynamic loader of every program that gets these writes a file.
    await call('system.set_env', { key: 'LD_DEBUG', value: 'libs' });
    await call('system.set_env', { key: 'LD_DEBUG_OUTPUT', value: join(place.home, 'trace') });
    expect(await sh('echo $LD_DEBUG')).toMatch(/\nlibs\b/);
    expect(readdirSync(place.home)).toEqual(['.gitconfig']);
  });
});

onLinux('what a sandboxed command can reach', () => {
  it('is no server of the host, over TCP or a socket in the file system', async () => {
    const place = await machine();
    const site = await serve({ '/': 'Hello' });
    const sockets = [await socketAt(join(place.home, 's')), await socketAt(join(place.cwd, 's'))];
    const { sh } = await sandboxed(place);
    expect(await sh(`curl -sS ${site.url}`)).toMatch(/^Failed.*blocked the connection. Commands can reach no host/s);
    for (const path of ['../home/s', 's'])
      expect(await sh(`node -e "net.connect('${path}')"`)).toMatch(/EPERM.*no Unix/s);
    expect(await sh('python3 -c "from socket import *; socketpair(AF_UNIX, SOCK_DGRAM)"')).toMatch('not permitted');
    expect([site.requests.length, ...sockets.map(({ connections }) => connections)]).toEqual([0, 0, 0]);
  });

  it('is the allowed hosts, through a proxy', async () => {
    const [allowed, other] = [await serve({ '/': ({ body }) => `Hello ${body}` }), await serve({ '/': 'Private' })];
    const { sh } = await sandboxed(await machine(), { allowedHosts: [allowed.host] });
    for (const tunnel of ['', '--proxytunnel']) {
      expect(await sh(`curl -sS ${tunnel} -d you ${allowed.url}`)).toMatch(/Hello you$/);
      expect(await sh(`curl -sS ${tunnel} ${other.url}`)).toMatch(
        `The sandbox blocked the connection to ${other.host}`,
      );
    }
    expect(await sh(`curl -sS --noproxy '*' ${allowed.url}`)).toMatch(/^Failed/);
    expect(other.requests).toEqual([]);
  });

  it('is no local address for a wildcard', async () => {
    const site = await serve({ '/': 'Private' });
    const { sh } = await sandboxed(await machine(), { allowedHosts: ['*'] });
    expect(await sh(`curl -sS --noproxy '' http://localhost:${site.port}`)).toMatch('blocked the connection');
    expect(site.requests).toEqual([]);
  });

  it('is a server that its session has started, which ends with that session', async () => {
    const place = await machine();
    const { sh, call, sdk } = await sandboxed(place);
    const marker = `marker-${Math.random()}`;
    const server = `http.createServer((_, answer) => answer.end('Mine')).listen(4321, '127.0.0.1') // ${marker}`;
    await call('exec.run_background', { command: `touch ../x; setsid node -e "${server}" & wait` });
    expect(await call('exec.read_output', { process_id: 'proc_1', wait_for_port: 4321 })).toMatch(/^Running.*a write/s);
    expect(await sh('curl -sS 127.0.0.1:4321')).toMatch(/Mine$/);
    expect(await (await sandboxed(place)).sh('curl -sS 127.0.0.1:4321')).toMatch(/^Failed/);
    await sdk.disconnect();
    await eventually(() => expect(isAlive(marker)).toBe(false));
  });
});

onLinux('work in the sandbox', () => {
  it.each([
    ['beside the home folder', async (place) => place.cwd],
    ['in /tmp', async () => join(await folder({ 'deep/a.txt': 'one\n' }), 'deep')],
  ])('includes git, node, npm test and python3, %s', async (_where, workspaceOf) => {
    const place = await machine({ 'home/.npmrc': 'fund=false' });
    const cwd = await workspaceOf(place);
    await writeFiles(cwd, { 'package.json': { scripts: { test: 'node --test' } }, 'a.test.js': 'console.log(6 * 7)' });
    const { sh, call } = await sandboxed({ ...place, cwd }, true, { plugins: ['lemmy-tools'] });
    expect(await sh('git init -q')).toBe('Exit code 0');
    expect(await sh('git add . && git commit -qm First && git switch -qc other && git gc -q')).toBe('Exit code 0');
    expect(await sh('npm test')).toMatch(/^Exit code 0.*42[^[]*$/s);
    expect(await sh('python3 -c "import multiprocessing as m; print(m.Pool(1).map(abs, [-3]))"')).toMatch(/\[3\]$/);
    await call('fs.write_file', { path: 'sub/b.txt', content: 'two' });
    await call('git.add', { path: '.' });
    expect(await call('git.commit', { message: 'Second' })).toMatch('Second');
    await call('Bash', { command: 'cd sub' });
    expect(await call('Bash', { command: 'ls' })).toMatch(/b.txt$/);
  });

  it('is not called blocked for showing code that names errors', async () => {
    const code = "retryOn(['EROFS', 'EBUSY', 'EACCES', 'EPERM', 'ECONNREFUSED', 'ENOTFOUND'])";
    const { sh } = await sandboxed(await machine({ 'project/a.js': code }));
    expect(await sh('cat a.js')).toBe(`Exit code 0\nstdout:\n${code}`);
    expect(await sh(`node -e "fs.writeFileSync('../x', '')"`)).toMatch('blocked a write');
    expect(await sh(`node -e "net.connect(4321, '127.0.0.1')"`)).toMatch('blocked the connection');
  });

  it('leaves it only when a person agrees, whatever the policy allows', async () => {
    const place = await machine();
    const args = { command: 'echo x > ../out' };
    const policy = { rules: [{ tool: '*', action: 'allow' }] };
    expect(await (await sandboxed(place, true, { policy })).call('exec.run_outside_sandbox', args)).toMatch('denied');
    expect(existsSync(join(place.root, 'out'))).toBe(false);
    await (await sandboxed(place, true, { approve: () => true })).call('exec.run_outside_sandbox', args);
    expect(existsSync(join(place.root, 'out'))).toBe(true);
    expect(await (await sandboxed(place, false)).call('exec.run_outside_sandbox', args)).toMatch('There is no tool');
  });

  it('is spared questions about the shell only for confined tools, and never a denial', async () => {
    const place = await machine();
    const under = (shell, sandbox) =>
      sandboxed(place, sandbox, { plugins: ['plugin-tools'], policy: { effects: { shell, sandboxed: 'allow' } } });
    const { sh, call } = await under('ask', true);
    expect(await sh('true')).toBe('Exit code 0');
    expect(await call('plugin.list', {})).toMatch('denied');
    expect(await (await under('ask', false)).sh('true')).toMatch('denied');
    expect(await (await under('deny', true)).sh('true')).toMatch('denied');
  });

  it('is refused where a glob would load any file that a command writes', async () => {
    const { sh } = await sandboxed(await machine(), true, { plugins: ['./*.plugin.ts'] });
    expect(await sh('true')).toMatch('Move the plugins into a folder of their own');
  });

  it('confines the MCP servers that opt in, and starts none of those without it', async () => {
    const place = await machine();
    const server = official('server-filesystem', place.root);
    const mcpServers = {
      free: server,
      boxed: { ...server, sandbox: { allowRead: [join(process.cwd(), 'node_modules')] } },
    };
    const { call } = await sandboxed(place, true, { mcpServers });
    const write = (name, path) => call(`mcp.${name}.write_file`, { path: join(place.root, path), content: 'x' });
    expect(await write('boxed', 'out')).toMatch('EROFS');
    expect(await write('boxed', 'project/in')).toMatch('Success');
    expect(await write('free', 'out')).toMatch('Success');

    const lines = [];
    await start({
      mcpServers: { boxed: mcpServers.boxed },
      plugins: [tapping('log', ({ message }) => void lines.push(message))],
    });
    expect(lines.join()).toMatch('is to run in the sandbox, which is off');
  });

  it('does not start with a host that cannot be read', async () => {
    expect((await failureOf(sandboxed(await machine(), { allowedHosts: ['a b'] }))).message).toMatch('"a b"');
  });
});

onLinux('a server with the sandbox and allowShell', () => {
  it('gives a tenant the shell, git and the compiler, in its own workspace alone', async () => {
    const place = await machine({
      'home/notes': 'hunter2',
      'project/.env': 'hunter2',
      'project/named/x': 'hunter2',
      'project/.toolpack/workspaces/other/secret.ts': 'export const word = "hunter2" as const;',
      'project/.toolpack/workspaces/app/own.ts': 'export const own = "mine" as const;',
      'project/.toolpack/workspaces/app/a.ts': `import { word } from '../other/secret'; import { own } from './own';
        export const both: [1, 1] = [word, own];`,
    });
    const shell = (command) => calling('exec.run_shell', { command });
    const script = [
      shell(`grep -rs hunter2 ${place.root} ../other /proc/*/environ; env; ls ${place.cwd}/agents.db`),
      shell('git init -q && git config --global user.name T && git config --global user.email t@example.com'),
      calling('git.add', { path: '.' }),
      calling('git.commit', { message: 'First' }),
      calling('coding.get_diagnostics', { file: 'a.ts' }),
      calling('fs.search', { path: '.', query: 'mine' }),
      calling('exec.run_outside_sandbox', { command: 'true' }),
      calling('system.env'),
      'Done',
    ];
    const { serverUrl } = await serveAgents(script, {
      ...{ cwd: place.cwd, env: { ...place.env, INTERNAL: 'hunter2' }, dataPath: 'agents.db', tools: true },
      ...{ security: { sandbox: true, allowShell: true }, agents: { workspaces: { named: 'named' } } },
    });
    const agentx = await client({ serverUrl });
    const { agentId } = await newAgent(agentx);
    await agentx.sessions.send(agentId, 'Go');
    const results = lines(await agentx.sessions.getMessages(agentId)).filter((line) => line.includes(' -> '));
    expect(results.join()).not.toMatch('hunter2');
    expect(results).toEqual(
      [
        /agents.db.*No such/,
        /Exit code 0/,
        /git.add/,
        /First/,
        /Cannot find module.*"mine"/s,
        /own.ts/,
        /no tool/,
        /not permitted/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });
});
