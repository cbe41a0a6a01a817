import { execFileSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { textOf } from 'toolpack-runtime/plugin';
import { calling, eventually, failureOf, folder, plugin, tapping, tool, writeFiles } from '../support/runtime.js';
import { client, isolated, newAgent } from './support.js';

const NOTHING = { restored: [], kept: [], limits: [] };
const COMMANDS = expect.stringContaining('Anything that a command did');
const shell = (command) => calling('exec.run', { command });
const write = (path, content) => calling('fs.write_file', { path, content });

/** An agent in a project of these files. `turn` has the model give these replies, and a function among them runs in between. */
async function project(files = {}, { settings, plugins = [], env, ...options } = {}, [cwd, home] = []) {
  cwd ??= await folder(files);
  home ??= await folder();
  const steps = [];
  const reply = async () => {
    while (typeof steps[0] === 'function') await steps.shift()();
    return steps.shift() ?? 'Done';
  };
  const { model, config } = await isolated(reply, {
    cwd,
    env: { PATH: process.env.PATH, HOME: home, ...env },
    tools: true,
    plugins: [{ use: 'checkpoints', config: settings }, ...plugins],
    ...options,
  });
  const agentx = await client(config);
  const [image] = (await agentx.images.list()).records;
  const { agentId } = await (image ? agentx.agents.create({ imageId: image.imageId }) : newAgent(agentx));
  const { sessions } = agentx;
  return {
    ...{ agentx, agentId, model, cwd, home, store: join(home, '.toolpack', 'checkpoints') },
    turn: (text, ...replies) => steps.push(...replies) && sessions.send(agentId, text),
    undo: () => sessions.undo(agentId),
    redo: () => sessions.redo(agentId),
    diff: () => sessions.diff(agentId),
    read: (path) => fs.readFileSync(join(cwd, path), 'utf8'),
    sh: (command) => execFileSync('sh', ['-c', command], { cwd, encoding: 'utf8', stdio: 'pipe' }),
  };
}

/** Everything in a folder, with modes and contents. */
function tree(root, path = '') {
  return fs.readdirSync(join(root, path)).flatMap((name) => {
    const [child, file] = [join(path, name), join(root, path, name)];
    const stats = fs.lstatSync(file);
    if (stats.isSymbolicLink()) return `${child} -> ${fs.readlinkSync(file)}`;
    const head = `${child} ${stats.mode.toString(8)}`;
    return stats.isDirectory() ? [head, ...tree(root, child)] : `${head} ${fs.readFileSync(file, 'hex')}`;
  });
}
const filesIn = (root) => fs.readdirSync(root, { recursive: true }).map((name) => join(root, name));

describe('undo', () => {
  it('takes back turn after turn, tells the model, and can be redone', async () => {
    const { turn, undo, redo, read, cwd, model } = await project({ 'a.txt': 'one', 'b.txt': 'bee' });
    const start = tree(cwd);
    await turn('First', write('a.txt', 'two'), shell('mkdir -p new/empty && mv b.txt new'));
    await turn('Second', write('a.txt', 'three'));
    await turn('Only look', calling('fs.read_file', { path: 'a.txt' }));
    const end = tree(cwd);

    expect(await undo()).toEqual({ ...NOTHING, request: 'Second', restored: ['a.txt'] });
    expect(read('a.txt')).toBe('two');
    const restored = ['a.txt', 'b.txt', 'new/b.txt', 'new/empty'];
    expect(await undo()).toEqual({ request: 'First', restored, kept: [], limits: [COMMANDS] });
    expect(tree(cwd)).toEqual(start);
    expect(await undo()).toEqual(NOTHING);
    await turn('And now?', shell('ls'));
    expect(textOf(model.requests.at(-2).entries.at(-2))).toMatch(/"First".*a\.txt, b\.txt/s);

    expect([(await redo()).request, (await redo()).request, await redo()]).toEqual(['First', 'Second', NOTHING]);
    expect(tree(cwd)).toEqual(end);
    await undo();
    await turn('Third', write('c.txt', 'sea'));
    expect(await redo()).toEqual(NOTHING);
  });

  it('stops at a turn whose commands changed no file, since they may have changed something else', async () => {
    const { turn, undo, redo, diff, read, model } = await project({ a: 'old' });
    await turn('Edit', write('a', 'new'));
    await turn('Send it', shell('true'));
    expect(await diff()).toBe('');
    expect([await undo(), read('a')]).toEqual([{ ...NOTHING, request: 'Send it', limits: [COMMANDS] }, 'new']);
    await turn('And?', 'Nothing');
    expect(textOf(model.requests.at(-1).entries.at(-2))).toMatch(/"Send it".*no file was taken back/);
    expect(await redo()).toEqual(NOTHING);
    expect([(await undo()).request, read('a')]).toEqual(['Edit', 'old']);
  });

  it('leaves a file that the turn has moved in from where no copy is kept', async () => {
    const outside = await folder({ report: 'report', logo: 'new logo' });
    const { turn, undo, read } = await project({ '.gitignore': 'data', 'data/notes': 'notes', logo: 'old', a: 'a' });
    await setTimeout(150);
    await turn(
      'Tidy',
      shell('echo made > data/draft'),
      shell(`mv ${outside}/* data/notes data/draft . && mv a b && ln b c`),
    );
    const { restored, limits } = await undo();
    expect(['report', 'logo', 'notes'].map(read)).toEqual(['report', 'new logo', 'notes']);
    expect(restored).toEqual(['a', 'b', 'c', 'draft']);
    expect(limits).toContainEqual(expect.stringMatching(/^These were moved in.*: logo, notes, report\.$/));
  });

  it('restores any mix of edits, moves, deletions, modes and symlinks, and redo puts it back', async () => {
    const outside = await folder({ a: 'outside' });
    const untouched = tree(outside);
    const { turn, undo, redo, cwd, sh } = await project();
    const path = fc.constantFrom('a', 'b', 'a/a', 'a/b c', 'b/é', 'a/a/a').map((name) => `'${name}'`);
    const mode = fc.constantFrom('700', '755', '744', '1777');
    const step = fc.oneof(
      fc.tuple(path, fc.constantFrom('', 'x', 'y', '\\0\\377')).map(([to, text]) => `printf '${text}' > ${to}`),
      fc.tuple(path, path).map(([from, to]) => `mv ${from} ${to}`),
      path.map((gone) => `rm -rf ${gone}`),
      path.map((made) => `rm -f ${made}; mkdir -p ${made}`),
      fc.tuple(mode, path).map(([bits, of]) => `chmod ${bits} ${of}`),
      fc.tuple(path, fc.constantFrom('a', 'b', 'no where')).map(([at, to]) => `rm -rf ${at}; ln -s '${to}' ${at}`),
    );
    const command = fc.array(step, { minLength: 1, maxLength: 6 }).map((steps) => `${steps.join('; ')}; true`);
    const property = fc.asyncProperty(
      command,
      fc.array(command, { minLength: 1, maxLength: 3 }),
      path,
      async (setUp, commands, link) => {
        sh(`rm -rf ./*; mkdir -p a/a b; echo 1 > a/a/a; echo 2 > 'b/é'; ${setUp}`);
        const before = tree(cwd);
        const last = `echo > done; rm -rf ${link}; ln -s ${outside} ${link}`;
        await turn('Change', ...[...commands, last].map(shell));
        const after = tree(cwd);
        expect(await undo()).toMatchObject({ kept: [], limits: [COMMANDS] });
        expect(tree(cwd)).toEqual(before);
        expect(await redo()).toMatchObject({ kept: [], limits: [] });
        expect(tree(cwd)).toEqual(after);
      },
    );
    await fc.assert(property, { seed: 22, numRuns: 40 });
    expect(tree(outside)).toEqual(untouched);
  });

  it('leaves and names what a person has changed since, or between two calls', async () => {
    const { turn, undo, redo, read, sh } = await project({ later: '0', between: '0', plain: '0', own: '0' });
    const person = () => sh('echo -n mine > own; echo -n mine >> between');
    await turn(
      'Edit',
      shell('for f in later between plain; do printf 1 > $f; done; mkdir new; : > new/a'),
      person,
      shell('printf 2 >> between'),
    );
    sh('printf mine > later; printf mine > new/b');
    expect(await undo()).toMatchObject({ restored: ['new/a', 'plain'], kept: ['between', 'later'] });
    expect(['later', 'between', 'plain', 'own', 'new/b'].map(read)).toEqual(['mine', '1mine2', '0', 'mine', 'mine']);
    sh('printf mine > plain');
    expect(await redo()).toMatchObject({ restored: ['new/a'], kept: ['between', 'later', 'plain'] });
  });

  it('never writes through a link that has taken the place of a folder', async () => {
    const outside = await folder({ edited: 'new', made: 'new' });
    const untouched = tree(outside);
    const { turn, undo, sh } = await project({ 'src/edited': 'old', 'src/gone': 'old' });
    await turn('Edit', shell('cd src; printf new > edited; printf new > made; rm gone'));
    sh(`rm -r src; ln -s ${outside} src`);
    expect((await undo()).kept).toEqual(['src/edited', 'src/gone']);
    expect(tree(outside)).toEqual(untouched);
  });

  it("leaves git's own state alone, restores inside a nested repository, and heeds the ignore files above", async () => {
    const top = await folder({ '.gitignore': '\uFEFF*.log\r\n', 'app/lib/a': 'old', 'app/.gitignore': '!keep.log' });
    const { turn, undo, read, sh, cwd } = await project({}, {}, [join(top, 'app')]);
    sh('git init -q ..; git init -q lib');
    await turn('Edit', shell('echo new | tee lib/a x.log keep.log; git -C lib add a'));
    const gitState = () => [tree(join(top, '.git')), tree(join(cwd, 'lib/.git'))];
    const before = gitState();
    const limits = ['Ignored files are not taken back: x.log.', expect.stringContaining('staged in git'), COMMANDS];
    expect(await undo()).toMatchObject({ restored: ['keep.log', 'lib/a'], limits });
    expect([read('lib/a'), gitState()]).toEqual(['old', before]);
  });

  it('neither loses nor misses a file when the turn changes what is ignored, or moves an ignored one', async () => {
    const files = { '.gitignore': '.env\nkey\nvendor/', '.env': 'secret', key: 'key', 'vendor/lib': 'lib', a: 'old' };
    const { turn, undo, read } = await project(files);
    await turn('Edit', shell('echo a > .gitignore; echo new > a; mv key moved; mv vendor third'));
    expect((await undo()).restored).toEqual(['.gitignore', 'a']);
    expect(['.env', 'moved', 'third/lib', 'a'].map(read)).toEqual(['secret', 'key', 'lib', 'old']);
  });

  it('says what it cannot take back of this very turn', async () => {
    const outside = await folder();
    const files = { '.gitignore': 'dist', 'dist/deep/a': 'old', big: 'x'.repeat(101) };
    const post = tool('post', undefined, { effects: ['network', 'write'] });
    const options = { settings: { maxFileBytes: 100 }, security: { allowedPaths: [outside] }, customTools: [post] };
    const { turn, undo, cwd } = await project(files, options);
    const limitsAfter = async (...replies) => {
      await turn('Go', ...replies);
      return (await undo()).limits;
    };
    expect(
      await limitsAfter(write('dist/deep/a', 'new'), write('big', 'small'), write(join(outside, 'a'), '')),
    ).toEqual([
      'Ignored files are not taken back: dist/deep/a.',
      'Files over 100 bytes are not taken back: big.',
      expect.stringMatching(/^Files outside the workspace .*\/a\.$/),
    ]);
    expect(await limitsAfter(calling('post'))).toEqual(['What was sent over the network is not taken back.']);
    const background = calling('exec.run_background', { command: 'true' });
    expect(await limitsAfter(background)).toEqual([expect.stringContaining('background process'), COMMANDS]);
    fs.writeFileSync(join(cwd, 'app.db'), '');
    expect(await limitsAfter(calling('db.query', { db: 'app.db', sql: 'CREATE TABLE t (a)' }))).toEqual([
      'Databases are not taken back: app.db.',
      'Changes to databases are not taken back.',
    ]);
  });

  it('counts the work of a script, of a sub-agent and of a call that was interrupted', async () => {
    const { turn, undo, cwd, agentx, agentId } = await project({}, { plugins: ['code-mode', 'task-tools'] });
    const script = calling('code.run', { code: 'await tools.fs_write_file({ path: "script", content: "" })' });
    const task = calling('Task', { description: 'Write', prompt: 'Write it' });
    const sent = turn('All', script, task, write('task', ''), 'Written', shell(': > cut; sleep 30'));
    await eventually(() => fs.statSync(join(cwd, 'cut')));
    await agentx.sessions.interrupt(agentId);
    await sent;
    expect(await undo()).toMatchObject({ request: 'All', restored: ['cut', 'script', 'task'] });
  });

  it('keeps the turns of two sessions apart, each in a runtime of its own', async () => {
    const one = await project({ both: '0' });
    const two = await project({}, {}, [one.cwd, one.home]);
    await one.turn('One', write('one', ''), write('both', '1'), () =>
      two.turn('Two', write('two', ''), write('both', '2')),
    );
    expect(await one.undo()).toMatchObject({ restored: ['one'], kept: ['both'] });
    expect(await two.undo()).toMatchObject({ restored: ['both', 'two'], kept: [] });
  });

  it('outlives a kill in mid-command, and tells later edits from those of the turn', async () => {
    const [cwd, home] = [await folder({ a: 'old', b: 'old', c: 'old' }), await folder()];
    const program = `
      import { createAgentX } from '${pathToFileURL('dist/agents.js')}';
      import { scripted } from '${pathToFileURL('dist/testing.js')}';
      const model = scripted(${JSON.stringify([write('a', 'new'), shell('echo new | tee b c; kill -9 $RUNTIME')])});
      const env = { ...process.env, RUNTIME: String(process.pid) };
      const agentx = await createAgentX({ env, dataPath: 'agents.db', tools: true, plugins: [model, 'checkpoints'] });
      const { record } = await agentx.images.create({ containerId: 'app' });
      const { agentId } = await agentx.agents.create({ imageId: record.imageId });
      await agentx.sessions.send(agentId, 'Edit');`;
    const env = { PATH: process.env.PATH, HOME: home };
    expect(spawnSync(process.execPath, ['--input-type=module', '-e', program], { cwd, env }).signal).toBe('SIGKILL');
    await setTimeout(600);
    fs.writeFileSync(join(cwd, 'c'), 'mine');
    const { undo, read } = await project({}, { dataPath: 'agents.db' }, [cwd, home]);
    expect(await undo()).toMatchObject({ request: 'Edit', restored: ['a', 'b'], kept: ['c'] });
    expect(['a', 'b', 'c'].map(read)).toEqual(['old', 'old', 'mine']);
  });

  it('finishes one that was cut short, and names a file whose copy is damaged', async () => {
    const { turn, undo, sh, cwd, store } = await project({ a: 'old', b: 'old', c: 'old', d: 'lost' });
    await turn('Edit', shell('printf new | tee a b d; rm c; mkdir c'));
    sh('printf old > a; rmdir c; printf o > .toolpack-restoring');
    fs.writeFileSync(
      filesIn(store).find((file) => fs.statSync(file).size === 4),
      'LOST',
    );
    const limits = ['These could not be restored: d (its copy is damaged).', COMMANDS];
    expect(await undo()).toMatchObject({ restored: ['a', 'b', 'c'], kept: [], limits });
    expect([fs.readdirSync(cwd), sh('cat a b c d')]).toEqual([['a', 'b', 'c', 'd'], 'oldoldoldnew']);
  });
});

it('shows what undo would take back, without secrets, binary files or huge ones', async () => {
  const key = 'sk-a-very-secret-key';
  const { turn, diff, sh } = await project({ a: 'one\n', run: '', later: '' }, { env: { OPENAI_API_KEY: key } });
  expect(await diff()).toBe('');
  await turn('Edit', shell(`echo ${key} > a; printf '\\0' > binary; seq 200000 > huge; chmod 700 run; echo 1 > later`));
  sh('echo mine > later');
  expect((await diff()).split('\n')).toEqual([
    ...['--- a/a', '+++ b/a', '@@ -1,1 +1,1 @@', '-one', '+[redacted]'],
    'Binary files /dev/null and b/binary differ',
    'Files /dev/null and b/huge differ in too much to show',
    expect.stringMatching(/^The mode of run went from \d+ to 700$/),
    '',
  ]);
});

describe('checkpoints', () => {
  it('are not taken for a turn that only reads, and are for their owner alone', async () => {
    const { turn, sh, home, store, model } = await project({ a: 'text', 'app.db': '' });
    sh('git init -q');
    const select = calling('db.query', { db: 'app.db', sql: 'SELECT 1' });
    await turn('Look', calling('fs.read_file', { path: 'a' }), shell('git status'), select);
    expect(model.requests.at(-1).entries.filter(({ role, isError }) => role === 'tool' && !isError)).toHaveLength(3);
    expect(fs.readdirSync(home)).toEqual([]);
    await turn('Edit', write('a', 'new'));
    expect(new Set(filesIn(store).map((file) => fs.statSync(file).mode & 0o777))).toEqual(new Set([0o600, 0o700]));
  });

  it.each([
    [{ maxFiles: 2 }, 'more than 2 files'],
    [{ maxBytes: 2 }, 'more than 2 bytes'],
    [{ path: 'a/store' }, 'ENOTDIR'],
  ])('that fail with %j are reported once, and the calls go on', async (settings, reason) => {
    const warnings = [];
    const listener = tapping('log', ({ level, message }) => level === 'warn' && warnings.push(message));
    const { turn, undo, read } = await project({ a: '1', b: '2', c: '3' }, { settings, plugins: [listener] });
    await turn('Edit', write('b', 'new'), write('c', 'new'));
    expect(warnings).toEqual([expect.stringContaining(reason)]);
    const said = await undo().then(({ limits }) => limits.join(), String);
    expect([said, read('b'), read('c')]).toEqual([expect.stringContaining(reason), 'new', 'new']);
  });

  it('are pruned by number and by age, and what is still needed stays', async () => {
    const { turn, undo, read, home, store } = await project({ a: 'first' }, { settings: { keepTurns: 2 } });
    const other = await project({ b: 'other' }, {}, [undefined, home]);
    const age = (days, files) => {
      for (const file of files) fs.utimesSync(file, 0, Date.now() / 1000 - days * 86_400);
    };
    await other.turn('Long ago', write('b', 'forgotten'));
    const old = filesIn(store);
    for (const text of ['second', 'third', 'fourth']) await turn(text, write('a', text));
    age(2, filesIn(store));
    age(31, old);
    await turn('Prunes', write('a', 'fourth'));
    const copies = filesIn(store).filter((file) => dirname(file).endsWith('copies'));
    expect(copies.map((file) => fs.readFileSync(file, 'utf8')).sort()).toEqual(['fourth', 'second', 'third']);
    expect([(await undo()).request, (await undo()).request, await undo()]).toEqual(['fourth', 'third', NOTHING]);
    expect([read('a'), await other.undo()]).toEqual(['second', NOTHING]);
  });

  it('of format 1 still open, and those of a later format are refused', async () => {
    let service;
    const user = plugin('user', (ctx) => (service = ctx.use('checkpoints')), { requires: { checkpoints: '*' } });
    const { cwd, store, sh, read } = await project(
      { a: 'two', '.gitignore': '*.log', 'x.log': '' },
      { plugins: [user] },
    );
    sh('chmod 644 a .gitignore; ln -s a link');
    const saved = JSON.parse(fs.readFileSync('test/agents/checkpoints-1.json', 'utf8'));
    const own = join(store, hash('sha256', cwd).slice(0, 32));
    const session = { id: 'saved', workspaceRoot: cwd };
    const journal = Object.keys(saved).find((name) => name.includes('journal'));
    await writeFiles(own, { [journal]: { format: 2 } });
    const refusal = { code: 'CHECKPOINTS_UNAVAILABLE', message: expect.stringContaining('format 2') };
    expect(await failureOf(service.undo(session, 'early'))).toMatchObject(refusal);

    await writeFiles(own, saved);
    sh('printf made > c');
    expect(await service.undo(session, 'request-1')).toMatchObject({ request: 'Second', restored: ['b'] });
    expect(await service.undo(session, 'request-2')).toMatchObject({ request: 'Cut short', restored: ['c'] });
    expect(await service.undo(session, 'request-3')).toMatchObject({
      request: 'First',
      restored: ['a', 'link', 'old'],
    });
    expect(read('a')).toBe('one');
  });
});
