import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { ProviderError, RateLimitError } from 'toolpack-runtime';
import { textOf } from 'toolpack-runtime/plugin';
import { client } from '../agents/support.js';
import { describeWith } from '../network/services.js';
import { RECORDED_SETTINGS, toStream } from '../providers/recorded.js';
import { listen, mock } from '../providers/support.js';
import { calling, eventually, folder, gate, tapping, tool } from '../support/runtime.js';
import {
  ADMIN,
  bearer,
  button,
  createAgent,
  link,
  messageBox,
  say,
  serveConsole,
  shows,
  tokens,
  withChromium,
} from './support.js';

const recordings = process.env.TOOLPACK_RECORDINGS;
const textsOf = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
const pay = tool('pay', () => 'paid', { needsApproval: true });

describeWith('TOOLPACK_TEST_CHROMIUM')('turns in the console', () => {
  const open = withChromium();

  async function chatting(script, options) {
    const served = await serveConsole(script, options);
    const page = await open(`${served.pageUrl}#token=${ADMIN}`);
    await createAgent(page);
    return { ...served, page };
  }

  it('keep the reason why each fell short, and are tried again without a second message', async () => {
    const script = [
      { text: 'Half', finishReason: 'length' },
      { finishReason: 'content_filter' },
      { text: '' },
      { error: new ProviderError('Down', undefined, 402) },
      'Whole',
    ];
    const reasons = [
      "The reply was cut off at the model's output limit",
      'The provider withheld the reply',
      'The model gave an empty reply',
    ];
    const { page, model } = await chatting(script);
    for (const reason of [...reasons, 'Down']) {
      await say(page, 'Go');
      await shows(page, reason);
      await button(page, 'Retry').waitFor();
    }
    await page.reload();
    await button(page, 'Retry').click();
    await shows(page, 'Whole');
    expect(await textsOf(page.locator('.ending'))).toEqual(reasons);
    expect(model.requests[4].entries).toEqual(model.requests[3].entries);
  });

  it('say what they wait for, through a refresh, and have a row for it', async () => {
    const { page } = await chatting([{ error: new RateLimitError('Slow down', 50) }]);
    await say(page, 'Go');
    await shows(page.getByRole('status'), /Trying again at .*: Slow down/);
    await page.reload();
    await shows(page.getByRole('status'), 'Waiting to try again: Slow down');
    await button(page, 'Stop').click();
    await shows(page, 'Interrupted');
    await link(page, 'Runs').click();
    await shows(page, '1 model call · 0 tool calls · tokens unknown · Interrupted');
    await shows(page.locator('.span.error'), 'failed · tokens unknown');
    await shows(page.locator('.span.wait'), 'to try again');
  });

  it('are steered by typing and by a note, and show the true state of each call', async () => {
    const calls = [{ name: 'exec.run', arguments: { command: 'exit 3' } }, { name: 'pay' }, { name: 'pay' }];
    const { page, model } = await chatting([{ calls }, 'Done'], {
      tools: true,
      customTools: [pay],
      security: { allowShell: true },
    });
    await say(page, 'Go');
    await button(page, 'Deny').first().click();
    await shows(page.locator('.call'), 'denied');
    await messageBox(page).fill('In euros');
    await button(page, 'Steer').click();
    await shows(page.locator('.pending'), 'In euros');
    await page.getByLabel('Reason').fill('Only today');
    await button(page, 'Approve').click();
    await shows(page, 'Done');
    expect(model.requests[1].entries.slice(-2).map(textOf)).toEqual(['Only today', 'In euros']);
    expect(await textsOf(page.locator('.user'))).toEqual(['Go', 'Only today', 'In euros']);
    const marks = await page.locator('.call .mark').evaluateAll((all) => all.map((mark) => mark.ariaLabel));
    expect(marks).toEqual(['exit code 3', 'denied', 'completed']);
    await button(page, 'Undo file changes').click();
    await shows(page, 'Add "checkpoints" to plugins');
  });

  it('are undone one at a time, also by a double click', async () => {
    const writes = ['a', 'b'].flatMap((path) => [calling('fs.write_file', { path, content: '' }), `Wrote ${path}`]);
    const plugins = [{ use: 'checkpoints', config: { path: await folder() } }];
    const { page, cwd } = await chatting(writes, { tools: true, plugins });
    for (const path of ['a', 'b']) {
      await say(page, `Write ${path}`);
      await shows(page, `Wrote ${path}`);
    }
    await button(page, 'Undo file changes').click();
    await shows(page, 'I have undone');
    await button(page, 'Undo file changes').dispatchEvent('click', { detail: 2 });
    await button(page, 'Redo').click();
    await shows(page, 'I have put back');
    expect((await textsOf(page.locator('.user'))).filter((text) => text.startsWith('/'))).toEqual(['/undo', '/redo']);
    expect(readdirSync(join(cwd, '.toolpack/workspaces/app'))).toEqual(['a', 'b']);
  });

  it('are marked when a restart has left them behind, and go on with Retry', async () => {
    const options = { cwd: await folder(), dataPath: 'agents.db', server: { tokens, drainMs: 0 } };
    const asked = gate();
    const first = await serveConsole([() => new Promise(() => asked.open())], options);
    const agentx = await client({ serverUrl: first.serverUrl, headers: bearer(ADMIN), autoReconnect: false });
    const { record } = await agentx.images.create({ containerId: 'app', name: 'Helper' });
    agentx.sessions.send((await agentx.agents.create({ imageId: record.imageId })).agentId, 'Go').catch(() => {});
    await asked;
    const page = await open(`${first.pageUrl}#token=${ADMIN}`);
    await page.getByRole('link', { name: 'Helper' }).click();
    await shows(page, 'Thinking…');
    await first.server.close();

    const { model } = await serveConsole(['Here'], options, Number(new URL(first.pageUrl).port));
    await shows(page, 'Interrupted');
    await button(page, 'Retry').click();
    await shows(page, 'Here');
    expect(model.requests[0].entries.map(textOf)).toEqual(['Go']);
  });

  it('put their agent first in a list that can be searched and edited, and mark it while they wait', async () => {
    const { pageUrl, serverUrl, model } = await serveConsole([calling('pay'), 'Paid'], { customTools: [pay] });
    const agentx = await client({ serverUrl, headers: bearer(ADMIN) });
    const ids = [];
    for (let n = 0; n < 23; n++)
      ids.push((await agentx.images.create({ containerId: 'app', name: `Clerk ${n}` })).record.imageId);
    const page = await open(`${pageUrl}#token=${ADMIN}`);
    const rows = page.getByRole('navigation', { name: 'Agents' }).locator('.row');
    await shows(page, 'Clerk 22');
    agentx.sessions.send((await agentx.agents.create({ imageId: ids[3] })).agentId, 'Pay').catch(() => {});
    await shows(rows.first(), 'Waits for you');

    await page.getByLabel('Search agents').fill('CLERK 3');
    await eventually(async () => expect(await textsOf(rows)).toEqual(['Clerk 3 app Waits for you', 'Clerk 13 app']));
    await page.getByLabel('Search agents').fill('');
    await rows.first().click();
    await button(page, 'Edit').click();
    await page.getByLabel('Name').fill('Cashier');
    await page.getByLabel('System prompt').fill('Be exact');
    await button(page, 'Save').click();
    await button(page, 'Approve').click();
    await shows(page, 'Paid');
    await eventually(async () => expect(await textsOf(rows.first())).toEqual(['Cashier app']));
    await say(page, 'Again');
    await eventually(() => expect(model.requests[2].system).toContain('Be exact'));
  });

  it("show each wire format's errors in the server's words", async () => {
    const targets = ['openai (chat)', 'openai (responses)', 'anthropic', 'gemini', 'ollama'];
    const failures = [403, 429, 503].map((status) => ({ status, message: `Refused <b>${status}</b>` }));
    const midway = { text: 'Begun', interruption: { status: 529, message: 'Overloaded midway' } };
    const servers = await Promise.all(
      targets.map((target) => mock(target, [...failures.map((failure) => ({ failure })), midway])),
    );
    let provider;
    const { page } = await chatting(undefined, {
      providers: Object.fromEntries(servers.map((server, index) => [`p${index}`, server.provider])),
      retry: { maxRetries: 0 },
      plugins: [choosing(() => provider)],
    });
    let count = 0;
    for (const index of targets.keys()) {
      provider = `p${index}`;
      for (const { message } of [...failures, midway.interruption]) {
        await say(page, 'Go');
        expect(await page.getByRole('log').locator('.problem').nth(count++).innerText()).toContain(message);
        await button(page, 'Retry').waitFor();
      }
    }
    expect(await textsOf(page.getByRole('article', { name: 'Agent' }))).toEqual(targets.map(() => 'Begun'));
  });

  (recordings ? it : it.skip)('show the text, calls and errors of the recorded streams', async () => {
    const read = (name) => readFileSync(join(recordings, name), 'utf8');
    let [provider, body] = [];
    const { url } = await listen((request, response) => request.resume().on('end', () => response.end(body)));
    const providers = Object.fromEntries(
      Object.entries(RECORDED_SETTINGS).map(([name, settings]) => [
        `p-${name}`,
        { ...settings, baseUrl: url, model: 'm', contextWindow: 1e6 },
      ]),
    );
    const { page } = await chatting(undefined, {
      providers,
      tools: { enabled: false, autoExecute: false },
      retry: { maxRetries: 0 },
      plugins: [choosing(() => provider)],
    });
    const letters = (text) => text.replace(/\P{L}/gu, '');
    for (const [file, { protocol, replies }] of Object.entries(JSON.parse(read('expected.json')))) {
      const [{ events, text = '', calls = [], error }] = replies;
      [provider, body] = [`p-${protocol}`, toStream(protocol, read(file).split('\n').slice(0, events))];
      await say(page, file);
      await eventually(async () => {
        const shown = (await page.locator('.messages > :is(article, .problem, .ending)').allInnerTexts())
          .join(' ')
          .split(file)[1];
        expect(letters(shown)).toContain(letters(error ? 'quota' : text || calls[0]?.name || 'withheld'));
        expect(await page.getByRole('log').getAttribute('aria-busy')).toBe('false');
      });
    }
  });
});

/** Gives each turn the provider that the test names. */
const choosing = (provider) =>
  tapping('runPrepare', (settings) => ({ ...settings, provider: provider() }), { stage: -1000 });
