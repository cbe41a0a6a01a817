// The build trims the vendors' SDKs, so these hold the built package against the sources, which use them whole.
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { folder, start } from '../support/runtime.js';
import { mock } from './support.js';

const TARGETS = ['openai (chat)', 'openai (responses)', 'anthropic', 'gemini', 'ollama'];

async function askBuilt(provider) {
  const cwd = await folder({
    'main.mjs': `const { Toolpack } = await import(${JSON.stringify(join(ROOT, 'dist/index.js'))});
      const sdk = await Toolpack.init({ providers: { it: ${JSON.stringify(provider)} }, disableBaseContext: true });
      const { content } = await sdk.generate('Hi');
      console.log(JSON.stringify({ content, internals: process.moduleLoadList }));
      await sdk.disconnect();`,
  });
  const { stdout, stderr } = await (await launch(process.execPath, ['main.mjs'], { cwd })).done;
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

it.each(TARGETS)('%s sends the same request when built, without loading fetch or Web Streams', async (target) => {
  const server = await mock(target, () => 'Hello');
  await (await start({ providers: { it: server.provider }, disableBaseContext: true })).generate('Hi');
  const fromSource = server.requests.at(-1);

  const { content, internals } = await askBuilt(server.provider);
  expect(content).toBe('Hello');
  expect(server.requests.at(-1)).not.toBe(fromSource);
  expect(server.requests.at(-1)).toEqual(fromSource);
  expect(internals).toContain('NativeModule http');
  expect(internals.filter((name) => /undici|readablestream/.test(name))).toEqual([]);
});

it.each(['openai (chat)', 'anthropic'])('%s sends no key when built, if it has none', async (target) => {
  const server = await mock(target, ['Hello'], { apiKey: undefined });
  expect((await askBuilt({ ...server.provider, apiKey: undefined })).content).toBe('Hello');
  expect(Object.keys(server.requests[0].headers).filter((name) => /authorization|key/.test(name))).toEqual([]);
});
