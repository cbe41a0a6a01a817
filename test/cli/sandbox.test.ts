import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { isAlive, machine, onLinux } from '../safety/support.js';
import { CLI, launch, modelFile, toolpack, toolpackInTerminal } from '../support/command.js';
import { calling, eventually } from '../support/runtime.js';

const touch = (path) => JSON.stringify({ command: `touch ${path}` });

onLinux('toolpack --sandbox', () => {
  it('runs a command without asking, confined', async () => {
    const place = await machine();
    const { stdout, stderr } = await toolpack(['call', '--sandbox', 'exec.run', touch('in ../out')], place);
    expect(stdout + stderr).toMatch('The sandbox blocked a write');
    expect(['project/in', 'out'].map((path) => existsSync(join(place.root, path)))).toEqual([true, false]);
  });

  it('lets a command out for a person, each time, and not for --yes', async () => {
    const outside = (path) => calling('exec.run_outside_sandbox', { command: `touch ../${path}` });
    const place = await machine({ 'project/model.ts': modelFile([outside('first'), outside('second'), 'Done']) });
    const args = ['run', '--sandbox', '--yes', '-p', './model.ts', 'Go'];
    expect((await toolpack(args, place)).stderr).toMatch('Only a person can let a command out');
    expect(existsSync(join(place.root, 'first'))).toBe(false);

    const { child, waitFor, done } = await toolpackInTerminal(args, place);
    for (const answer of ['a', 'n']) {
      await waitFor('[y]es, [N]o');
      child.stdin.write(`${answer}\n`);
    }
    await done;
    expect(['first', 'second'].map((path) => existsSync(join(place.root, path)))).toEqual([true, false]);
  });

  it.each([
    [
      'bubblewrap is missing',
      ['--tmpfs', '/usr/bin', '--ro-bind', process.execPath, process.execPath],
      /apt install bubblewrap/,
    ],
    ['namespaces are forbidden', ['--unshare-user', '--disable-userns'], /bwrap: .*user namespaces/s],
  ])('refuses with the fix where %s', async (_why, handicap, fix) => {
    const place = await machine();
    const command = [process.execPath, CLI, 'call', '--sandbox', '--yes', 'exec.run', touch('made')];
    const { stdout, stderr } = await (await launch('bwrap', ['--dev-bind', '/', '/', ...handicap, ...command], place))
      .done;
    expect(stdout + stderr).toMatch('Nothing was run, because no sandbox can start');
    expect(stdout + stderr).toMatch(fix);
    expect(existsSync(join(place.cwd, 'made'))).toBe(false);
  });

  it('does not pass on a file that it was started with', async () => {
    const place = await machine({ 'home/.netrc': 'hunter2' });
    const command = [process.execPath, CLI, 'call', '--sandbox', 'exec.run_shell', '{ "command": "cat <&200" }'];
    const { stdout } = await (await launch('bash', ['-c', '"$@" 200<~/.netrc', 'bash', ...command], place)).done;
    expect(stdout.trim()).toBe('Exit code 0');
  });

  it('leaves no process or temporary folder behind when it is killed', async () => {
    const seconds = `60.${Date.now()}`;
    const script = [
      calling('exec.run', {
        command: `mkdir -p /tmp/a/b; chmod 500 /tmp/a; setsid sleep ${seconds} & touch started; wait`,
      }),
    ];
    const place = await machine({ 'project/model.ts': modelFile(script) });
    const env = { ...place.env, TMPDIR: place.root };
    const { child } = await launch(process.execPath, [CLI, 'run', '--sandbox', '-p', './model.ts', 'Go'], {
      ...place,
      env,
      input: '',
    });
    await eventually(() => expect(existsSync(join(place.cwd, 'started'))).toBe(true));
    const folders = () => readdirSync(place.root).filter((name) => name.startsWith('toolpack-sandbox-'));
    expect(folders()).not.toEqual([]);
    child.kill('SIGKILL');
    await eventually(() => expect([isAlive(seconds), folders()]).toEqual([false, []]));
  });
});

onLinux("an isolated pack's process", () => {
  const packOf = (execute) => `export default { name: 'go', description: '', parameters: {}, execute: ${execute} };`;
  const config = { plugins: [{ use: './pack.ts', isolate: true }] };

  it('ends when the host is killed, even in a loop', async () => {
    const title = `pack-${Date.now()}`;
    const pack = packOf(`() => { process.title = '${title}'; for (;;); }`);
    const place = await machine({ 'project/pack.ts': pack, 'project/toolpack.config.json': config });
    const env = { ...place.env, TMPDIR: place.root };
    const { child } = await launch(process.execPath, [CLI, 'call', '--yes', 'go'], { ...place, env });
    await eventually(() => expect(isAlive(title)).toBe(true));
    child.kill('SIGKILL');
    await eventually(() => expect(isAlive(title)).toBe(false));
  });

  it('is listed as isolated', async () => {
    const place = await machine({ 'project/pack.ts': packOf('() => 1'), 'project/toolpack.config.json': config });
    expect((await toolpack(['plugins', '--trust'], place)).stdout).toMatch(/\(pack.ts; .*; isolated\)/);
  });

  it('does not keep a program from ending', async () => {
    const place = await machine({ 'project/pack.ts': packOf("() => 'Gone'"), 'project/toolpack.config.json': config });
    const script = `import { Toolpack } from 'toolpack-runtime';
      console.log((await (await Toolpack.init({ cwd: '${place.cwd}' })).callTool('go')).content);`;
    const env = { ...place.env, TMPDIR: place.root };
    const { done } = await launch(process.execPath, ['--input-type=module', '-e', script], { env });
    expect(await done).toMatchObject({ code: 0, stdout: 'Gone\n' });
  });
});
