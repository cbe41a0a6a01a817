import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { describeWith } from '../network/services.js';
import { modelFile, toolpack } from '../support/command.js';
import { pdfOf } from '../support/pdf.js';
import { calling, folder, writeFiles } from '../support/runtime.js';
import { CHAT, chatInTmux, doing, MODEL } from './chat-support.js';

const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const skill = (body, fields = '') => `---\ndescription: Does a thing\n${fields}---\n${body}`;

/** Answers with the parts of the last message. */
const ECHO = modelFile(
  '({ entries }) => JSON.stringify(entries.at(-1).content.map((part) => part.text ?? part.source.mimeType))',
);

describeWith('TOOLPACK_TEST_TMUX')('control of a chat in a terminal', () => {
  it('shows a command as it runs and how it ended, is steered meanwhile, and runs commands of the person', async () => {
    const model = MODEL.replace('async stream', 'contextWindow: () => 300,\n  async stream');
    const cwd = await folder({ 'model.ts': model });
    const chat = await chatInTmux({ cwd });
    await chat.enter(doing('exec.run_shell', { command: 'seq 7; until [ -e go ]; do sleep 0.05; done; exit 3' }));
    await chat.sees('[y] once');
    await chat.enter('y');
    await chat.sees(/○ exec.run_shell.*\n {2}│ 3\n( {2}│ \d\n){4}\n. Working/);
    await chat.enter('use tabs');
    await chat.sees('Next: use tabs');
    await writeFiles(cwd, { go: '' });
    await chat.sees(
      /✗ exec.run_shell .* · exit code 3 · .*│ 7\n\n› use tabs\n\nsmall heard .*"use tabs"]\n\n200 tokens in/s,
    );
    await chat.sees('context ▰▰▱▱▱ 40% · 240 tokens');

    await chat.enter(doing('fs.write_file', { path: 'a', content: '' }));
    await chat.sees('[y] once');
    await chat.enter('n');
    await chat.sees('✗ fs.write_file a · denied');
    expect(await chat.text()).not.toContain('✓');

    await chat.enter('/new');
    await chat.sees(/new conversation.*\nsmall\n/s);
    await chat.enter('!echo early; sleep 60');
    await chat.sees('  │ early');
    await chat.press('Escape');
    await chat.sees('Interrupted');
    await chat.enter('!echo $((6 * 7)) > b; cat b; exit 2');
    await chat.sees('│ 42\n\n✗ exit code 2');
    await chat.enter('why');
    await chat.sees(/small heard \["why\[Before this message I ran: echo.*Exit\s+code\s+2.*42"]/s);

    await chat.enter('/resume');
    await chat.sees(/ 1 just now · {"calls".*Which number/s);
    await chat.enter('1');
    await chat.sees(/Back in .*exit code 3.*denied.*40% · 480 tokens/s);
  });

  it('counts the tokens of a turn that was killed once', async () => {
    const [cwd, home] = [await folder({ 'model.ts': MODEL }), await folder()];
    const input = doing('exec.run', { command: 'kill -KILL $PPID' });
    await toolpack([...CHAT, '--yes'], { cwd, input, env: { HOME: home } });
    const chat = await chatInTmux({ cwd, home, args: ['--continue'] });
    await chat.sees('120 tokens · $0.0015');
    await chat.enter('again');
    await chat.sees(/small heard.*100 tokens in.*240 tokens · \$0.0030/s);
  });

  it('completes files and commands, and attaches files and images', async () => {
    const outside = await folder({ 'my shot.png': PNG });
    const files = { 'src/cart.ts': 'cart', 'src/card.ts': 'card', '.agents/skills/ship-it/SKILL.md': skill('Ship') };
    const chat = await chatInTmux({ cwd: await folder({ 'model.ts': ECHO, ...files }), columns: 200 });
    const tab = async (typed, wanted) => {
      await chat.type(typed);
      await chat.press('Tab');
      await chat.sees(wanted);
    };
    await tab('/shi', '› /ship-it');
    await tab('@s', '› /ship-it @src/\n');
    await tab('', /@src\/car\n─+\n {2}@src\/card.ts\n {2}@src\/cart.ts/);
    await tab('', /@src\/card.ts\n─+\n▸ @src\/card.ts/);
    await tab(', @cart', ', @src/cart.ts');
    await tab(`@${outside}/my`, 'my shot.png"');
    await chat.press('Enter');
    await chat.sees(/\n {2}\+ src\/card.ts\n {2}\+ src\/cart.ts\n {2}\+ .*my shot.png\n/);
    await chat.sees(/Ship","\[src\/card.ts]\\ncard","\[src\/cart.ts]\\ncart","image\/png"]/);
  });

  it('shows a wait before a retry, an empty reply and an interrupted plan, and tries again', async () => {
    const plan = calling('submit_plan', { summary: 'Tidy', steps: [{ description: 'Sweep' }] });
    const limited = "() => { throw new RateLimitError('Slow down', 1); }";
    const script = `[${limited}, '', 'At last.', ${JSON.stringify(plan)}, () => new Promise(() => {})]`;
    const model = `import { RateLimitError } from 'toolpack-runtime/plugin';\n${modelFile(script)}`;
    const chat = await chatInTmux({ cwd: await folder({ 'model.ts': model }) });
    await chat.enter('Go');
    await chat.sees(/Trying again in \d s · Esc/);
    await chat.sees('The reply was empty');
    await chat.enter('/retry');
    await chat.sees('At last.');
    await chat.enter('/mode agent');
    await chat.enter('Clean');
    await chat.sees('▸ Sweep');
    await chat.press('Escape');
    await chat.sees('Plan 0/1, interrupted · Tidy');
  });
});

it('undoes, redoes and shows changes, and tells the model', async () => {
  const cwd = await folder({ 'model.ts': MODEL, a: 'red\n', '.gitignore': 'log' });
  const paint = doing('exec.run', { command: 'echo blue > a; echo painted > log' });
  const input = [
    '/undo',
    paint,
    '/diff',
    '/undo',
    '/redo',
    doing('exec.run', { command: 'true' }),
    '/undo',
    '/undo',
    'So?',
  ].join('\n');
  const { code, stdout } = await toolpack([...CHAT, '--yes'], { cwd, input });
  expect(stdout).toMatch(/^There is nothing to undo.*│ -red\n│ \+blue\nUndid ".*"\n {2}a\n.*ignored.*log/is);
  expect(stdout).toMatch(/Redid ".*no file to undo for .*true.*Undid ".*heard .*undone.*"So\?"/s);
  expect([code, await readFile(join(cwd, 'a'), 'utf8')]).toEqual([0, 'red\n']);
});

it('starts skills and /init, and keeps from the model what is not for it', async () => {
  const [key, outside] = ['sk-0123456789abcdef', await folder({ secret: 'hidden' })];
  const cwd = await folder({
    'model.ts': ECHO,
    '.env': key,
    'big.log': 'x'.repeat(300_000),
    '.claude/skills/Fix-2/SKILL.md': skill('Mend $ARGUMENTS.', 'disable-model-invocation: true\n'),
    '.claude/skills/lore/SKILL.md': skill('Lore', 'user-invocable: false\n'),
  });
  await symlink(join(outside, 'secret'), join(cwd, 'link'));
  const sent = ['/fix-2 the $& cart', '/init', '/etc/hosts is odd', '![a](b) by @nobody', 'see @.env.'];
  const refused = ['/fix-3 x', '/lore', '/no_such', '/', '@link', `@${outside}/secret`, '@big.log', '!touch ran'];
  const input = [...refused, ...sent].join('\n');
  const { stdout, stderr } = await toolpack(CHAT, { cwd, input, env: { OPENAI_API_KEY: key } });
  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    [sent[0], expect.stringMatching(/Mend the \$& cart\.$/)],
    [sent[1], expect.stringContaining('Write the file AGENTS.md')],
    [sent[2]],
    [sent[3]],
    [sent[4], '[.env]\n[redacted]'],
  ]);
  expect(stderr).toMatch(/mean "\/Fix-2".*\/lore.*\/no_such.*(outside.*){2}256 kB.*no terminal to ask in/s);
});

it('attaches the names in a folder, and a PDF', async () => {
  const files = { 'model.ts': ECHO, 'src/b.ts': '', 'src/a/deep.ts': '', 'Terms.PDF': pdfOf('Pay in 30 days') };
  const { stdout } = await toolpack(CHAT, { cwd: await folder(files), input: 'see @src/ and @Terms.PDF.' });
  expect(JSON.parse(stdout).slice(1)).toEqual([
    '[src/]\na/\nb.ts',
    expect.stringMatching(/Terms\.PDF.*Pay in 30 days/s),
  ]);
});

it('stops a turn at --max-rounds', async () => {
  const options = { cwd: await folder({ 'model.ts': MODEL }), input: doing('fs.exists', { path: 'a' }) };
  expect((await toolpack([...CHAT, '--max-rounds', '1'], options)).stderr).toContain('maxToolRounds limit');
});
