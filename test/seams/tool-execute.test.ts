import { expect, it, jest } from '@jest/globals';
import { calling, gate, start, startScripted, tapping, tool } from '../support/runtime.js';

const IMAGE = { type: 'image', source: { type: 'data', data: 'AAAA', mimeType: 'image/png' } };

it('takes an answer for the result, without running the tool', async () => {
  const execute = jest.fn();
  const answer = { content: 'From afar', images: [IMAGE], value: { rows: 1 } };
  const seen = jest.fn();
  const plugins = [tapping('toolExecute', () => answer), tapping('toolResult', seen)];
  await (await start({ customTools: [tool('t', execute)], plugins })).callTool('t');
  expect(seen.mock.calls[0][0]).toMatchObject({ ...answer, isError: false });
  expect(execute).not.toHaveBeenCalled();
});

it.each([undefined, null, false])('runs the tool after a tap that returns %s', async (nothing) => {
  const sdk = await start({ customTools: [tool('t')], plugins: [tapping('toolExecute', () => nothing)] });
  expect((await sdk.callTool('t')).content).toBe('ok');
});

it('comes after the checks and guards, and before toolResult', async () => {
  const seen = [];
  const parameters = { type: 'object', properties: { n: { type: 'number', default: 7 } } };
  const sdk = await start({
    customTools: [tool('t', undefined, { parameters })],
    plugins: [
      tapping('toolGuard', (call) => call.arguments.n === 0 && { deny: 'No.' }),
      tapping('toolExecute', (call) => seen.push(call.arguments) && { content: 'Broken', isError: true }),
      tapping('toolResult', (result) => ({ ...result, content: `${result.failure}: ${result.content}` })),
    ],
  });
  expect((await sdk.callTool('t', { n: 0 })).content).toMatch(/^denied: /);
  expect((await sdk.callTool('t', { n: 'x' })).content).toMatch(/^invalid_arguments: /);
  expect(await sdk.callTool('t')).toMatchObject({ content: 'failed: Broken', isError: true });
  expect(seen).toEqual([{ n: 7 }]);
});

it('lets a tap wrap the tool', async () => {
  const wrap = async (call) => ({ content: `<${(await call.execute()).content}>` });
  const sdk = await start({
    customTools: [tool('t'), tool('broken', () => Promise.reject(new Error('No')))],
    plugins: [tapping('toolExecute', wrap)],
  });
  expect((await sdk.callTool('broken')).content).toBe('<No>');
  expect((await sdk.callTool('t')).content).toBe('<ok>');
});

it('holds a tap to the time limit of the tool, which then never starts', async () => {
  const [execute, late] = [jest.fn(), gate()];
  const sdk = await start({
    customTools: [tool('t', execute, { timeoutMs: 20 })],
    plugins: [tapping('toolExecute', () => late)],
  });
  expect((await sdk.callTool('t')).content).toContain('did not finish in 20 ms');
  late.open();
  await new Promise(setImmediate);
  expect(execute).not.toHaveBeenCalled();
});

it.each([
  ['throws', () => Promise.reject(new Error('No route')), /on-toolExecute.*No route/s],
  ['gives images that are no list', () => ({ content: '', images: 'no' }), /images/],
  ['gives no content', () => ({ text: 'Hello' }), /content/],
])('fails only the call when a tap %s', async (_how, handler, message) => {
  const plugins = [tapping('toolExecute', handler)];
  const { sdk, model } = await startScripted([calling('t'), 'Done.'], { customTools: [tool('t')], plugins });
  expect((await sdk.generate('Go')).content).toBe('Done.');
  expect(model.requests[1].entries.at(-1)).toMatchObject({ isError: true, content: expect.stringMatching(message) });
});
