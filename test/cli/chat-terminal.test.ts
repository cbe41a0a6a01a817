import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { describeWith } from '../network/services.js';
import { modelFile } from '../support/command.js';
import { calling, eventually, folder, writeFiles } from '../support/runtime.js';
import { chatInTmux, doing, MODEL, saying } from './chat-support.js';

async function open(files = {}, options = {}) {
  const cwd = await folder({ 'model.ts': MODEL, ...files });
  return { cwd, chat: await chatInTmux({ cwd, ...options }) };
}

const greeter = (greeting) =>
  `export default { manifest: { name: 'greeter', version: '1.0.0', apiVersion: 1 }, setup(ctx) {
    ctx.add('tools', { name: 'greet', description: 'Greets', effects: [], parameters: { type: 'object' }, execute: () => '${greeting}' });
  } };`;

describeWith('TOOLPACK_TEST_TMUX')('toolpack chat in a terminal', () => {
  it('shows Markdown while it streams, then tokens and cost, and gives the terminal back', async () => {
    const { cwd, chat } = await open();
    await chat.enter(saying('# Title\n\n- **one**\n- tw', { until: 'go' }, 'o\n'));
    await chat.sees(/^Title\n\n• one\n• tw\n\n. Working/m);
    await writeFiles(cwd, { go: '' });
    await chat.sees(/^• two\n\n100 tokens in, 20 out, \$0\.0015 · .*^small +120 tokens · \$0\.0015$/ms);
    expect((await chat.text()).match(/^Title$/gm)).toHaveLength(1);
    expect(await chat.text('-e')).toContain('\x1b[1mone');
    await chat.press('C-d');
    await chat.sees(/\d m?s\nicanon\nExit 0/);
  });

  it('shows the diff of an edit, and takes no, once and always', async () => {
    const { cwd, chat } = await open({ 'a.ini': 'name = a\r\ncolour = red\r\n' });
    const edit = (search, replace) => chat.enter(doing('fs.replace_in_file', { path: 'a.ini', search, replace }));
    const answer = async (diff, typed) => {
      await chat.sees(new RegExp(`${diff}\n\nRun fs.replace_in_file\\?\n\\[y] once {2}\\[a] always {2}\\[n] no`));
      await chat.enter(typed);
    };
    await edit('red', 'pink');
    await answer('│ {2}name = a\n│ -colour = red\n│ \\+colour = pink', 'not pink');
    await chat.sees(/Result: .*denied.*not pink/);
    await edit('red', 'blue');
    await answer('-colour = red\n│ \\+colour = blue', 'y');
    await chat.sees(/✓ fs.replace_in_file a.ini · [\d.]+ m?s/);
    await edit('blue', 'green');
    await answer('-colour = blue\n│ \\+colour = green', 'A');
    await edit('green', 'black');
    await eventually(async () => expect(await readFile(join(cwd, 'a.ini'), 'utf8')).toMatch('colour = black\r\n'));
  });

  it('keeps a rule for the project outside it, and accepts edits', async () => {
    const home = await folder();
    const { cwd, chat } = await open({}, { home });
    await chat.enter(doing('exec.run_shell', { command: 'echo one' }));
    await chat.sees('[a] allows `echo *`');
    await chat.enter('p');
    await chat.sees(/Result: .*one/s);
    await chat.enter(doing('fs.write_file', { path: 'a', content: 'a' }));
    await chat.sees('[e] accepts all edits');
    await chat.enter('e');
    await chat.enter(doing('fs.move', { path: 'a', new_path: 'b' }));
    await chat.sees('✓ fs.move');
    expect((await readdir(cwd)).sort()).toEqual(['b', 'model.ts']);

    const next = await chatInTmux({ cwd, home });
    await next.enter(doing('exec.run_shell', { command: 'echo two' }));
    await next.sees('✓ exec.run_shell');
    await next.enter(doing('exec.run_shell', { command: 'echo three > b' }));
    await next.sees('[y] once  [n] no');
    await next.enter('n');
    await next.enter(doing('fs.delete_file', { path: 'b' }));
    await next.sees('Run fs.delete_file?');
  });

  it('shows a command in full, and lets nothing that was being typed approve it', async () => {
    const { cwd, chat } = await open({}, { columns: 40, rows: 12 });
    const command = `echo ${'x'.repeat(600)} > ran`;
    await chat.enter(JSON.stringify({ say: [{ until: 'go' }], calls: [['exec.run_shell', { command }]] }));
    await chat.type('my dr');
    await chat.sees('› my dr');
    await writeFiles(cwd, { go: '' });
    await chat.sees('[y] once');
    expect((await chat.text()).replace(/ *\n┆ /g, '')).toContain(`│ $ ${command}`);
    await chat.type('ay');
    await chat.sees('? ay');
    await chat.press('Escape');
    await chat.sees(/interrupted before it\s+ran.*Interrupted.*› my dr$/ms);
    expect(await chat.text()).not.toContain('[y] once');
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
  });

  it.each(['Escape', 'C-c'])('interrupts with %s, and keeps the conversation and what was typed ahead', async (key) => {
    const { chat } = await open();
    await chat.enter(saying('Half a', { until: 'never' }));
    await chat.sees(/^Half a$/m);
    await chat.enter('and then');
    await chat.sees('Next: and then');
    await chat.press(key);
    await chat.sees(/^Half a\n\nInterrupted\n\n─+\n› and then$/m);
    await chat.press('Enter');
    await chat.sees(/small heard \[.*Half a.*"and then"]/);
  });

  it('reloads a plugin, reports a broken one in one line, and keeps the last good version', async () => {
    const { cwd, chat } = await open(
      { 'greeter.ts': greeter('Hello') },
      { args: ['-p', './greeter.ts'], columns: 300 },
    );
    await writeFiles(cwd, { 'greeter.ts': greeter('Ahoy') });
    await chat.sees(/^Plugin greeter reloaded$/m);
    await writeFiles(cwd, { 'greeter.ts': 'not code(' });
    await chat.sees(/^The last good version stays\..*greeter.ts:1:\d+: Expected .*\n\n─/m);
    await chat.enter(doing('greet', {}));
    await chat.sees('Result: Ahoy');
  });

  it('asks inside the chat about a config that appears, and goes on after it restarts the agents', async () => {
    const { cwd, chat } = await open();
    await chat.enter('one');
    await chat.sees('heard ["one"]');
    await writeFiles(cwd, { 'toolpack.config.json': { agents: { idleMs: 60_000 } } });
    await chat.sees(/Trust it\? \[y\/N]\n─/);
    await chat.enter('y');
    await chat.sees('Plugin agents reloaded');
    await chat.enter('two');
    await chat.sees('heard ["one","two"]');
  });

  it('ticks off a plan as it goes', async () => {
    const plan = calling('submit_plan', {
      summary: 'Tidy up',
      steps: [{ description: 'Sweep' }, { description: 'Mop' }],
    });
    const waiting = `async () => { while (!existsSync('go')) await new Promise((done) => setTimeout(done, 20)); return 'Mopped.'; }`;
    const model = `import { existsSync } from 'node:fs';\n${modelFile(`[${JSON.stringify(plan)}, 'Swept.', ${waiting}]`)}`;
    const { cwd, chat } = await open({ 'model.ts': model }, { args: ['--mode', 'agent'] });
    await chat.enter('Clean');
    await chat.sees('Plan 1/2 · Tidy up\n  ✓ Sweep\n  ▸ Mop');
    await writeFiles(cwd, { go: '' });
    await chat.sees(/Plan 2\/2 · Tidy up\n {2}✓ Sweep\n {2}✓ Mop\n\n\d+ tokens/);
    expect((await chat.text()).match(/Plan \d/g)).toHaveLength(1);
  });

  it('counts the tokens of planning in a conversation that is continued', async () => {
    const script = [calling('submit_plan', { summary: 'Tidy', steps: [{ description: 'Sweep' }] }), 'Swept.'];
    const home = await folder();
    const { cwd, chat } = await open({ 'model.ts': modelFile(script) }, { home, args: ['--mode', 'agent'] });
    await chat.enter('Clean');
    await chat.sees(/^20 tokens in, 10 out.* 30 tokens$/ms);
    await chat.press('C-d');
    await chat.sees('Exit 0');
    await (await chatInTmux({ cwd, home, args: ['--continue'] })).sees(/ 30 tokens$/m);
  });

  it("compares a write with the file in the agent's own workspace", async () => {
    const plugins = [{ use: 'agents', config: { sealed: true } }];
    const { chat } = await open({ a: 'outside\n', 'toolpack.config.json': { plugins } }, { args: ['--trust'] });
    await chat.enter(doing('fs.write_file', { path: 'a', content: 'inside\n' }));
    await chat.sees('a (new file)');
  });

  it('sends a paste as one message, and has it in the history and the recap of the next chat', async () => {
    const home = await folder();
    const { cwd, chat } = await open({}, { home });
    await chat.paste('one\ntwo');
    await chat.press('C-j', 'x', 'Up', 'Y', 'Enter');
    await chat.sees('heard ["one\\ntYwo\\nx"]');
    await chat.enter('/exit');
    await chat.sees('Exit 0');

    const next = await chatInTmux({ cwd, home, args: ['--continue'] });
    await next.sees('› one\n  tYwo\n  x\n\nsmall heard');
    await next.type('draft');
    await next.press('Up', 'Up');
    await next.sees(/─\n› one\n {2}tYwo\n {2}x\n─/);
    await next.press('Down', 'Down', 'Enter');
    await next.sees('heard ["one\\ntYwo\\nx","draft"]');
  });

  it('shows the config files on Ctrl+S', async () => {
    const { cwd, chat } = await open({ 'toolpack.config.json': { systemPrompt: 'Be brief' } });
    await chat.press('C-s');
    await chat.sees(`${cwd}/toolpack.config.json\n  systemPrompt = Be brief`);
    await chat.sees('~/.toolpack/config/toolpack.config.json');
  });

  it('has no styles under NO_COLOR, passes on no escape sequence, and fits 40 columns', async () => {
    const evil = '\x1b]2;owned\x07\x1b[31m &#27;[31m';
    const { chat } = await open({ 'evil.txt': '' }, { env: { NO_COLOR: '1' }, columns: 40 });
    const say = [`**bold** ${evil} ${'日本語 '.repeat(12)}\n\n\`\`\`\n${evil}\n\`\`\`\n[a](<${evil}>)`];
    await chat.enter(JSON.stringify({ say, calls: [['fs.write_file', { path: `a${evil}`, content: evil }]] }));
    await chat.sees('[y] once');
    await chat.enter('n');
    await chat.sees('200 tokens in');
    await chat.idle();
    expect(await chat.text('-e')).not.toContain('\x1b');
    expect(await chat.text()).toContain('bold \\u{1b}]2;owned');
    expect(await chat.tmux('display', '-p', '#{pane_title}')).not.toContain('owned');
    // tmux joins the rows that it had to break itself.
    expect((await chat.text('-J')).split('\n')).toHaveLength((await chat.text()).split('\n').length);
  });

  it('leaves no stale rows when the window narrows, or after a reply taller than it', async () => {
    const { cwd, chat } = await open({}, { rows: 14 });
    const items = Array.from({ length: 30 }, (_, at) => `- item ${at}\n`).join('');
    await chat.enter(saying(items, { until: 'go' }));
    await chat.sees('• item 29');
    await writeFiles(cwd, { go: '' });
    await chat.sees('100 tokens in');
    await chat.idle();
    await chat.tmux('resize-window', '-x', '40');
    await chat.sees(/^─{39}\n›\n─{39}\nsmall/m);
    const text = await chat.text();
    expect([text.match(/^• item/gm).length, text.match(/^─/gm).length]).toEqual([30, 2]);
  });
});
