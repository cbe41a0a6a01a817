import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { createMode } from 'toolpack-runtime';
import { client, relay } from '../agents/support.js';
import { describeWith } from '../network/services.js';
import { CLI, launch, modelFile } from '../support/command.js';
import { calling, eventually, folder, gate, tool, writeFiles } from '../support/runtime.js';
import {
  ADMIN,
  button,
  chooseTool,
  createAgent,
  link,
  messageBox,
  say,
  serveConsole,
  shows,
  TENANT,
  withChromium,
} from './support.js';

/** A model that streams each of `parts`: text, or a promise to wait for. */
const streaming = (...parts) => ({
  name: 'streaming',
  defaultModel: () => 'streaming',
  async stream(_request, writer, { signal }) {
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    for (const part of parts) {
      signal.throwIfAborted();
      if (typeof part === 'string') writer.text(part);
      else await Promise.race([part, aborted]);
    }
    return { finishReason: 'stop', usage: { inputTokens: 1200, outputTokens: 34 } };
  },
});
const asksBeforeWrites = { tools: true, policy: { effects: { write: 'ask' } } };
const replies = (page) => page.getByRole('article', { name: 'Agent' }).allInnerTexts();
const region = (page, name) => page.getByRole('region', { name });

describeWith('TOOLPACK_TEST_CHROMIUM')('the console in Chromium', () => {
  const open = withChromium();

  async function opened(script, options) {
    const served = await serveConsole(script, options);
    return { ...served, page: await open(`${served.pageUrl}#token=${ADMIN}`) };
  }

  async function chatting(script, options) {
    const served = await opened(script, options);
    await createAgent(served.page);
    return served;
  }

  it("shows a script's calls under it", async () => {
    const code = 'await tools.echo({ n: 1 }); await tools.gone().catch(() => {}); return 7';
    const { page } = await chatting([calling('code.run', { code }), 'Seven'], {
      plugins: ['code-mode'],
      customTools: [tool('echo')],
    });
    await say(page, 'Go');
    await shows(page, 'Seven');
    await page.locator('.call summary').click();
    await shows(page.locator('.call .inner'), 'gone');
    expect(await page.locator('.call .inner .name').allInnerTexts()).toEqual(['echo', 'gone']);
  });

  it('streams a reply, and carries on after a refresh in mid-turn', async () => {
    const rest = gate();
    const { page } = await chatting(undefined, { plugins: [streaming('One **two**', rest, ' three')] });
    await page.keyboard.type('Count');
    await page.keyboard.press('Enter');
    await shows(page.locator('strong'), 'two');
    await page.keyboard.type('A draft');

    await page.reload();
    await shows(page, 'Writing…');
    expect(await replies(page)).toEqual(['One two']);
    expect(await messageBox(page).inputValue()).toBe('A draft');
    rest.open();
    await shows(page, '1,200 in · 34 out');
    // The text is drawn with the next frame, and the total at once.
    await eventually(async () => expect(await replies(page)).toEqual(['One two three']));
    expect(await page.getByRole('article', { name: 'You' }).allInnerTexts()).toEqual(['Count']);
  });

  it('follows a long reply, unless its reader has scrolled up', async () => {
    const [more, lines] = [gate(), 'Line\n\n'.repeat(100)];
    const { page } = await chatting(undefined, { plugins: [streaming(lines, more, lines, 'The end')] });
    const log = page.getByRole('log');
    const top = () => log.evaluate(({ scrollTop }) => scrollTop);
    await say(page, 'Go');
    await eventually(async () => expect(await top()).toBeGreaterThan(1000));
    await log.evaluate(async (element) => {
      await new Promise(requestAnimationFrame);
      element.scrollTo({ top: 0 });
      await new Promise(requestAnimationFrame);
    });
    more.open();
    await shows(page, 'The end');
    expect(await top()).toBe(0);
  });

  it('shows a file that another client has sent by its name', async () => {
    const { page, serverUrl } = await chatting(['Read it']);
    const agentx = await client({ serverUrl, headers: { authorization: `Bearer ${ADMIN}` } });
    const [{ agentId }] = (await agentx.agents.list()).agents;
    await agentx.sessions.send(agentId, [
      { type: 'file', file: { data: btoa('a,b'), mimeType: 'text/csv', name: '<b>.csv' } },
    ]);
    await shows(page, '[<b>.csv]');
    await page.reload();
    await shows(page, '[<b>.csv]');
  });

  it('interrupts by key and by button, and keeps what was said', async () => {
    const { page } = await chatting(undefined, { plugins: [streaming('Half', gate(), ' never')] });
    for (const [turn, stop] of [() => page.keyboard.press('Escape'), () => button(page, 'Stop').click()].entries()) {
      await say(page, 'Go');
      await page.getByText('Half').nth(turn).waitFor();
      await stop();
      await shows(page, 'Interrupted');
    }
    expect(await replies(page)).toEqual(['Half', 'Half']);
  });

  it('asks before a call, through a refresh, and passes on a no with its reason and a yes', async () => {
    const write = calling('fs.write_file', { path: 'a.txt', content: 'A\u202eB' });
    const { page, cwd, model } = await chatting([write, write, 'Written'], asksBeforeWrites);
    const file = join(cwd, '.toolpack/workspaces/app/a.txt');
    await say(page, 'Write');
    await shows(region(page, 'Approval'), 'A\\u{202e}B');
    await page.reload();
    await page.getByLabel('Reason').fill('Ask me again');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');

    await page.locator('.call').nth(1).waitFor();
    expect(model.requests[1].entries.at(-1).content).toContain('Ask me again');
    expect(existsSync(file)).toBe(false);
    await button(page, 'Approve').click();
    await shows(page, 'Written');
    expect(await readFile(file, 'utf8')).toBe('A\u202eB');
    await page.locator('.call summary').last().click();
    await shows(page, 'Wrote 5 bytes');
  });

  it('shows a plan for approval, and then ticks off its steps', async () => {
    const workflow = { planning: { enabled: true, requireApproval: true }, steps: { enabled: true } };
    const customModes = [createMode({ name: 'plans', displayName: 'Plans', systemPrompt: '', workflow })];
    const plan = calling('submit_plan', {
      summary: 'Tidy',
      steps: [{ description: 'Look' }, { description: 'Sweep' }],
    });
    const swept = gate();
    const { page } = await chatting([plan, 'Looked', () => swept], { customModes, defaultMode: 'plans' });
    await say(page, 'Tidy up');
    await shows(region(page, 'Approval'), 'Sweep');
    await button(page, 'Approve').click();
    await page.getByRole('listitem').filter({ hasText: 'Sweep' }).getByLabel('in progress').waitFor();
    await shows(page, '1 of 2');
    swept.open('Swept');
    await shows(page, '2 of 2');

    // The plan's own model call has left no message.
    await shows(page, 'Tokens: 30 in · 15 out');
    await link(page, 'Runs').click();
    await shows(page, '3 model calls · 0 tool calls · 30 in · 15 out');
  });

  it('says that a turn stopped at a limit, also after a refresh', async () => {
    const options = { customTools: [tool('again', () => 'ok')], tools: { maxToolRounds: 1 } };
    const { page } = await chatting([calling('again'), 'Enough'], options);
    await say(page, 'Go');
    await shows(page, 'Stopped at its maxToolRounds limit');
    await page.reload();
    await shows(page, 'Stopped at its maxToolRounds limit');
    await link(page, 'Runs').click();
    await shows(page.locator('.run'), 'Stopped at its maxToolRounds limit');
  });

  it('lets no double click approve the next question, and says that an interrupted call did not run', async () => {
    const writes = ['first.txt', 'second.txt'].map((path) => calling('fs.write_file', { path, content: '' }));
    const { page, cwd } = await chatting([...writes, 'Both written'], asksBeforeWrites);
    await say(page, 'Write');
    await button(page, 'Approve').click();
    await shows(region(page, 'Approval'), 'second.txt');
    await button(page, 'Approve').dispatchEvent('click', { detail: 2 });
    await page.keyboard.press('Escape');
    await shows(page, 'Interrupted');
    await page.locator('.call summary').last().click();
    await shows(page, 'interrupted before it ran');
    expect(await readdir(join(cwd, '.toolpack/workspaces/app'))).toEqual(['first.txt']);
  });

  it('keeps the text of models and tools as text, and fetches no image', async () => {
    const markup = '<img src=x onerror="document.title=1">';
    const answer = [
      markup,
      'A &amp; B <b>c</b> `&lt;` [bad](javascript:alert(1)) [worse](java&#115;cript:alert(1)) [good](http://127.0.0.1:9/a)',
      '![chart](http://127.0.0.1:9/chart.png)',
      '| a |\n|-|\n| cell |',
      '<script>document.title=1</script>',
    ].join('\n\n');
    const deep = `${'>'.repeat(20_000)} Deep`;
    const { page } = await chatting([calling('echo', { markup }), answer, deep], {
      customTools: [tool('echo', () => markup)],
    });
    const log = page.getByRole('log');
    await say(page, markup);
    await shows(log, 'A & B <b>c</b> &lt; bad worse good');
    await page.locator('.call summary').click();
    await shows(page.locator('.result'), markup);
    expect(await log.locator('img, script, b').count()).toBe(0);
    expect(await log.getByRole('link').allInnerTexts()).toEqual(['good', 'Image: chart']);
    expect(await log.getByRole('cell').last().innerText()).toBe('cell');
    await say(page, 'More');
    await shows(log, 'Deep');
  });

  it('shows a failed turn once, and gives back a message that was refused', async () => {
    const server = { maxFrameBytes: 2000, tokens: [{ token: ADMIN, containers: '*' }] };
    const { page } = await chatting([], { server });
    await say(page, 'Hello');
    await shows(page, 'no reply for request 1');
    await say(page, 'x'.repeat(3000));
    await shows(page, 'server.maxFrameBytes');
    await eventually(async () => expect(await messageBox(page).inputValue()).toHaveLength(3000));
    expect(await page.locator('.problem').count()).toBe(2);
  });

  it('draws the calls of a run as they end, and deletes an agent', async () => {
    const done = gate();
    const script = [{ calls: [{ name: 'slow' }, { name: 'missing' }] }, 'Done'];
    const { page } = await chatting(script, { customTools: [tool('slow', () => done)] });
    await say(page, 'Work');
    await link(page, 'Runs').click();
    await shows(page, '1 model call');
    done.open('ok');
    await shows(page, '2 model calls · 2 tool calls · 20 in · 10 out');
    const rows = (await page.locator('.span').allInnerTexts()).map((row) =>
      row
        .replace(/\s+/g, ' ')
        .replace(/[\d.]+ m?s/, 'TIME')
        .trim(),
    );
    expect(rows.filter((row) => !row.includes('for its turn')).sort()).toEqual([
      ...Array(2).fill('model scripted TIME 10 in · 5 out'),
      'tool missing TIME failed',
      'tool slow TIME',
    ]);

    page.once('dialog', (dialog) => dialog.accept());
    await button(page, 'Delete').click();
    await shows(page, 'No agents yet');
  });

  it('asks for a token when it has none or a wrong one, and shows plugins to admins only', async () => {
    const page = await open((await serveConsole([])).pageUrl);
    for (const [token, outcome] of [
      ['wrong', 'refused the token'],
      [` ${TENANT} `, 'No agents yet'],
    ]) {
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
      await shows(page, outcome);
    }
    await link(page, 'Plugins').click();
    await shows(page, 'Plugins are for admins');
    await page.getByLabel('Token').fill(ADMIN);
    await page.keyboard.press('Enter');
    await button(page, 'executor').waitFor();
  });

  it('says when the connection is lost, catches up, and never repeats a call from the form', async () => {
    let calls = 0;
    const rest = gate();
    const customTools = [tool('counts', () => (++calls === 1 ? gate() : `Call ${calls}`))];
    const line = await relay(
      (await serveConsole(undefined, { plugins: [streaming('One', rest, ' two')], customTools })).serverUrl,
    );
    const page = await open(`${line.serverUrl.replace('ws', 'http')}/#token=${ADMIN}`);
    await createAgent(page);
    await say(page, 'Count');
    await shows(page, 'One');
    line.isDown = true;
    line.cut();
    await shows(page, 'The connection is lost');
    rest.open();
    line.isDown = false;
    await shows(page, 'One two');

    await chooseTool(page, 'counts');
    await button(page, 'Call').click();
    await eventually(() => expect(calls).toBe(1));
    line.cut();
    await shows(page, /The connection to .* closed/);
    await button(page, 'Call').click();
    await shows(region(page, 'Result'), 'Call 2');
  });

  it('makes a form from a schema, and asks, answers and stops its calls', async () => {
    const properties = {
      text: { type: 'string' },
      count: { type: 'integer' },
      loud: { type: 'boolean' },
      level: { enum: [1, 'top'] },
      tags: { type: 'array', items: { type: 'string' } },
      spare: { type: 'string' },
    };
    const started = gate();
    const echo = tool('echo', (args) => (args.hang ? (started.open(), gate()) : args), {
      effects: ['write'],
      parameters: { type: 'object', properties },
    });
    const { page } = await opened([], { ...asksBeforeWrites, customTools: [echo] });
    await chooseTool(page, 'echo');
    await page.getByLabel('text').fill('a\nb');
    await page.getByLabel('count').fill('0');
    await page.getByLabel('loud').selectOption('false');
    await page.getByLabel('level').selectOption('1');
    await page.getByLabel('tags').fill('[x]');
    await button(page, 'Call').click();
    await shows(page, '"tags" is not JSON');

    await page.getByLabel('tags').fill('["x"]');
    await button(page, 'Call').click();
    await button(page, 'Approve').click();
    expect(JSON.parse(await page.locator('.result').innerText())).toEqual({
      text: 'a\nb',
      count: 0,
      loud: false,
      level: 1,
      tags: ['x'],
    });
    await button(page, 'Call').click();
    await button(page, 'Deny').click();
    await shows(region(page, 'Result'), 'was denied');

    await button(page, 'Write as JSON').click();
    await page.getByLabel('Arguments').fill('{ "hang": true }');
    await button(page, 'Call').click();
    await button(page, 'Approve').click();
    await started;
    await button(page, 'Stop').click();
    await shows(region(page, 'Result'), 'may or may not have taken effect');
    await button(page, 'Call').click();
    await region(page, 'Approval').waitFor();
    await button(page, 'Stop').click();
    await shows(region(page, 'Result'), 'interrupted before it ran');
  });

  it('opens by the link of toolpack serve, and follows a hot reload and a broken one', async () => {
    const greeter = (word) => `export default {
      manifest: { name: 'greeter', version: '1.0.0', apiVersion: 1, requires: { executor: '*' } },
      setup(ctx) {
        ctx.tap('toolGuard', () => {}, { stage: -5 });
        ctx.add('tools', { name: 'greet', description: 'Says ${word}', effects: [], parameters: { type: 'object' }, execute: () => '${word}!' });
      },
    };`;
    const cwd = await folder({
      'model.ts': modelFile([]),
      'greeter.ts': greeter('Hello'),
      'toolpack.config.json': { plugins: ['./model.ts', './greeter.ts'] },
    });
    const env = { OLLAMA_HOST: (await serveConsole([])).pageUrl };
    const command = await launch(process.execPath, [CLI, 'serve', '--port', '0', '--trust', '--watch'], { cwd, env });
    await command.waitFor('\n');
    const [, url] = /^Listening on \S+\nToken: \S+\nConsole: (\S+)\n$/.exec(command.output.stdout);
    const page = await open(url);
    const changes = region(page, 'Changes');
    const greets = async (word) => {
      await shows(page, `Says ${word}`);
      await button(page, 'Call').click();
      await shows(region(page, 'Result'), `${word}!`);
    };

    await chooseTool(page, 'greet');
    expect(page.url()).not.toContain('token');
    await greets('Hello');
    await writeFiles(cwd, { 'greeter.ts': 'export default {' });
    await shows(changes, 'PLUGIN_LOAD_FAILED');
    await greets('Hello');
    await writeFiles(cwd, { 'greeter.ts': greeter('Welcome') });
    await shows(changes, 'greeter reloaded');
    await greets('Welcome');

    await link(page, 'Hooks').click();
    const guards = page.getByRole('table', { name: 'toolGuard' });
    await eventually(async () =>
      expect(await guards.innerText()).toMatch(/\ngreeter\t-5\t1\t[\d.]+ m?s\t.*\npolicy\t1000\t3\t/s),
    );

    await link(page, 'Dependencies').click();
    await page.setViewportSize({ width: 1200, height: 720 });
    expect(await page.locator('.graph').evaluate((graph) => graph.scrollWidth - graph.clientWidth)).toBe(0);
    await button(page, 'greeter').click();
    await shows(region(page, 'greeter'), 'executor');
    expect(await page.locator('path.chosen').count()).toBe(1);
    await button(page, 'console').click();
    await button(page, 'Reload').click();
    await shows(changes, 'console reloaded');
  });
});
