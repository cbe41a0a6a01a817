import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { chromium } from 'playwright-core';
import { describeWith } from '../network/services.js';
import { KEY, mock } from '../providers/support.js';
import { launch, ROOT } from '../support/command.js';
import { afterTest, calling, eventually, folder } from '../support/runtime.js';
import { run, withNode } from './support.js';

describeWith('TOOLPACK_TEST_CHROMIUM')('examples/next-chat', () => {
  it('shows a call, waits for an approval and streams the answer, from a production build', async () => {
    const [clone, env] = [await folder(), { ...(await withNode(24)), NEXT_TELEMETRY_DISABLED: '1' }];
    const cwd = join(clone, 'examples/next-chat');
    await run(env, clone, 'git', 'clone', ROOT, '.');
    await run(env, clone, 'npm', 'ci', '--ignore-scripts');
    await run(env, clone, 'npm', 'run', 'pack:slim', '--', '--pack-destination', 'examples/next-chat');
    await run(env, cwd, 'npm', 'install');
    expect(await run(env, cwd, 'npm', 'run', 'build')).not.toMatch(/warnings?:|toolpack-runtime\/dist/i);

    const order = { id: 'A-100' };
    const unfinished = { text: 'It is cancelled, and', interruption: 'silence' };
    const model = await mock('anthropic', [calling('find_order', order), calling('cancel_order', order), unfinished]);
    const server = await launch(join(cwd, 'node_modules/.bin/next'), ['start', '-H', '127.0.0.1', '-p', '0'], {
      cwd,
      env: { PATH: env.PATH, ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: model.provider.baseUrl },
    });
    await server.waitFor('Ready');

    const browser = await chromium.launch({ executablePath: process.env.TOOLPACK_TEST_CHROMIUM });
    afterTest(() => browser.close());
    const page = await browser.newPage();
    const shows = (text) => eventually(async () => expect(await page.innerText('main')).toContain(text));
    await page.goto(/http:\S+/.exec(server.output.stdout)[0], { waitUntil: 'networkidle' });
    await page.getByLabel('Message').fill('Cancel order A-100 if it has not shipped');
    await page.getByText('Send').click();
    await shows('"status":"packing"');
    await shows('Approve');
    expect(model.requests).toHaveLength(2);
    await page.getByText('Approve').click();
    await shows('"status":"cancelled"');
    // The model never ends this reply, so the text can only have been streamed.
    await shows('It is cancelled, and');
  });
});
