import { setTimeout } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { describeWith } from '../network/services.js';
import { eventually, folder, gate, plugin, tapping, tool, writeFiles } from '../support/runtime.js';
import {
  ADMIN,
  button,
  chooseTool,
  createAgent,
  link,
  messageBox,
  pluginFile,
  say,
  serveConsole,
  shows,
  TENANT,
  tokens,
  withChromium,
} from './support.js';

describeWith('TOOLPACK_TEST_CHROMIUM')("the console's controls in Chromium", () => {
  const open = withChromium();
  const opened = async (script, options, token = ADMIN) =>
    open(`${(await serveConsole(script, options)).pageUrl}#token=${token}`);
  const enter = async (page, label, text) => {
    await page.getByLabel(label).fill(text);
    await page.keyboard.press('Enter');
  };

  it("says who is in, offers a tenant's containers, switches only to an admin, and signs out", async () => {
    const newcomer = { token: 'newcomer-0123456789', containers: ['shop', 'blog'] };
    const page = await opened([], { server: { tokens: [...tokens, newcomer] } }, newcomer.token);
    await link(page, 'New agent').click();
    expect(
      await page.getByLabel('Container').evaluate(({ options }) => [...options].map(({ label }) => label)),
    ).toEqual(newcomer.containers);
    await enter(page, 'Name', 'Mine');
    await shows(page.locator('.heading'), 'shop');
    await messageBox(page).fill('A private draft');

    await link(page, 'Plugins').click();
    for (const [token, refusal] of [
      ['wrong', 'refused the token'],
      [TENANT, 'lacks "admin": true in server.tokens'],
    ]) {
      await enter(page, 'Token', token);
      await shows(page.getByRole('alert'), refusal);
      await page.reload();
      await shows(page, 'Tenant · shop, blog');
    }
    await enter(page, 'Token', ADMIN);
    await shows(page, 'Admin · all containers');

    await button(page, 'Sign out').click();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
    expect(await page.getByRole('alert').count()).toBe(0);

    const anonymous = await opened([], { server: {} }, '');
    await shows(anonymous, 'Anonymous · all containers');
    expect(await button(anonymous, 'Sign out').count()).toBe(0);
  });

  it('loses nothing of a text to Markdown', async () => {
    const asWritten = [
      '5~10 and 20~30, (~5 or 6~)',
      'One\nTwo',
      '2*3*4 and 2**3**4',
      'src/*.ts and lib/*.ts',
      '__init__.py',
      '[1]: src/cart.ts',
      '| a | b |\n|-|-|\n| `x|y` | last |',
    ];
    const cases = [
      ...asWritten.map((text) => [text, text]),
      ['[file](src/cart.ts "The cart") ![plan](a.png)', 'file (src/cart.ts) "The cart" Image: plan (a.png)'],
      ['[`a.ts`](a.ts)', 'a.ts'],
      ['~~old~~ **new** *one* _two_ ***both***', 'old new one two both'],
      ['| a |\n|-|\n| x\\|y |', 'a\nx|y'],
    ];
    const rest = '```ts cart.ts\nlet a\n```\n\n3. c\n7. g\n7. h';
    const page = await opened([[...cases.map(([text]) => text), rest].join('\n\n')]);
    await createAgent(page);
    await say(page, 'Go');
    await shows(page, 'Tokens:');
    expect(await page.locator('.markdown > :not(ol)').allInnerTexts()).toEqual([
      ...cases.map(([, shown]) => shown),
      'ts cart.ts',
      'let a',
    ]);
    expect(await page.locator('.markdown del').allInnerTexts()).toEqual(['old']);
    const numbers = await page.locator('.markdown li').evaluateAll((all) => all.map((li) => li.getAttribute('value')));
    expect(numbers).toEqual(['3', '7', null]);
  });

  it('shows what is broken now, of the plugins and of the config', async () => {
    const files = { 'toolpack.config.json': { plugins: ['./a.js', './b.js'] }, 'a.js': pluginFile('a') };
    const cwd = await folder({ ...files, 'b.js': pluginFile('b') });
    const page = await opened([], { cwd, watch: true });
    const failing = (...names) =>
      eventually(async () => expect(await page.locator('.failures strong').allInnerTexts()).toEqual(names));
    const mark = page.getByRole('img', { name: 'failed to load' });
    await link(page, 'Plugins').click();
    await writeFiles(cwd, { 'a.js': 'export default {' });
    await failing('a');
    await writeFiles(cwd, { 'b.js': `${pluginFile('b')}\n` });
    await shows(page, 'b reloaded');
    await writeFiles(cwd, { 'toolpack.config.json': '{ "server": { "tokens": [{ "token": "new-k3y" ]} }' });
    await failing('The config', 'a');
    expect(await page.locator('.node.failed').allInnerTexts()).toEqual(['a']);
    expect(await page.content()).not.toContain('k3y');

    await writeFiles(cwd, { 'a.js': files['a.js'] });
    await failing('The config');
    await link(page, 'Agents').click();
    await mark.waitFor();
    await writeFiles(cwd, { 'toolpack.config.json': files['toolpack.config.json'] });
    await mark.waitFor({ state: 'detached' });
  });

  it('puts a tap that hangs first, and not the taps that wait for it', async () => {
    const hung = gate();
    const hangs = tapping('toolGuard', () => (hung.open(), gate()));
    const page = await opened([{ calls: [{ name: 'any' }] }], { plugins: [hangs], customTools: [tool('any')] });
    await createAgent(page);
    await say(page, 'Go');
    await hung;
    await link(page, 'Plugins').click();
    await link(page, 'Hooks').click();
    const first = page.getByRole('table', { name: 'Slowest' }).locator('tbody tr').first();
    await eventually(async () => expect(await first.innerText()).toMatch(/^on-toolGuard toolGuard\n1 pending, /));
    await link(page, 'Agents').click();
    await page.getByRole('link', { name: 'Helper' }).click();
    await button(page, 'Stop').click();
    await shows(page, 'Interrupted');
  });

  it("sends what was typed in a tool's form, once", async () => {
    const sent = [];
    const properties = { text: { type: 'string' }, count: { type: 'integer' }, tags: { type: 'array' } };
    const echo = tool('echo', (args) => `Call ${sent.push(args)}`, { parameters: { type: 'object', properties } });
    const server = { tokens, maxFrameBytes: 5000 };
    const page = await opened([], { server, customTools: [echo, tool('other')] });
    const refusal = (text) => shows(page.getByRole('alert'), text);
    await chooseTool(page, 'echo');

    await page.getByLabel('text').fill('a');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('b');
    await page.keyboard.down('Enter');
    await shows(page, 'Call 1');
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await button(page, 'Call').click();
    await shows(page, 'Call 2');
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await setTimeout(200);

    for (const [label, text, problem] of [
      ['count', '9007199254740993', '"count" cannot be sent exactly'],
      ['count', '1e999', 'as Infinity'],
      ['count', '1,5', '"count" is not a number'],
      ['tags', '[{ "id": -12345678901234567890 }]', '"tags" cannot be sent exactly'],
      ['tags', `["${'x'.repeat(5000)}"]`, 'server.maxFrameBytes'],
    ]) {
      await enter(page, label, text);
      await refusal(problem);
      await page.getByLabel(label).fill('');
    }
    await page.getByLabel('Container').fill(' ');
    await button(page, 'Call').click();
    await refusal('"Container" needs a name');
    await page.getByLabel('Container').fill('shop');

    await button(page, 'Write as JSON').click();
    for (const [text, problem] of [
      ['[]', '"Arguments" must be a JSON object'],
      ['{ "extra": 1 }', 'cannot hold "extra"'],
      ['{ "count": "1" }', 'cannot hold "count"'],
    ]) {
      await page.getByLabel('Arguments').fill(text);
      await button(page, 'Back to the form').click();
      await refusal(problem);
    }
    await page.getByLabel('Arguments').fill('{ "count": 1.50e3, "tags": ["12345678901234567890", 0.1, 0] }');
    await button(page, 'Back to the form').click();

    await page.getByLabel('Tool', { exact: true }).selectOption('other');
    await page.getByLabel('Tool', { exact: true }).selectOption('echo');
    for (const name of ['Hooks', 'Agents', 'Plugins', 'Tools']) await link(page, name).click();
    expect(await page.getByLabel('Container').inputValue()).toBe('shop');
    await button(page, 'Call').click();
    await shows(page, 'Call 3');
    for (const name of ['Hooks', 'Tools']) await link(page, name).click();
    await shows(page, 'Call 3');
    expect(sent).toEqual([{ text: 'a\nb' }, { text: 'a\nb' }, { count: 1500, tags: ['12345678901234567890', 0.1, 0] }]);
  });

  it('shows long names whole, reaches Reload by a few keys, and fits a phone', async () => {
    const long = 'acme-company-billing-and-audit-service';
    const plugins = [
      plugin(`${long}-reader`, (ctx) => ctx.tap('toolGuard', () => {}), { requires: { executor: '*' } }),
      plugin(`${long}-${long}`),
    ];
    const page = await opened([], { plugins });
    const overflowing = (selector) =>
      page
        .locator(selector)
        .evaluateAll((all) =>
          all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent),
        );
    await link(page, 'Plugins').click();
    await page.getByLabel('Plugin', { exact: true }).focus();
    await page.keyboard.type('acme');
    await page.getByRole('region', { name: long }).waitFor();
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    // The graph is a stop of its own when it scrolls.
    for (let tabs = 0; tabs < 2 && (await focused()) !== 'Reload'; tabs++) await page.keyboard.press('Tab');
    expect(await focused()).toBe('Reload');
    await page.keyboard.press('Enter');
    await shows(page, 'reloaded');
    expect(await overflowing('.node, .changes span, aside')).toEqual([]);

    await page.setViewportSize({ width: 360, height: 700 });
    expect(await overflowing('.node, .top, .tabs, .scroll, aside')).toEqual([]);
    await link(page, 'Hooks').click();
    await page.getByRole('table', { name: 'toolGuard' }).waitFor();
    expect(await overflowing('html, .hook')).toEqual([]);
    expect(await page.locator('aside').isVisible()).toBe(false);
    await link(page, 'Changes').click();
    await shows(page.getByRole('main'), 'reloaded');
  });
});
