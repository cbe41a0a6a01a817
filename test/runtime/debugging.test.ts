import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, jest } from '@jest/globals';
import { afterTest, calling, folder, startScripted, tapping, tool } from '../support/runtime.js';

const thrown = Object.assign(new Error('Refund failed', { cause: new Error('Bank is closed') }), {
  password: 'hunter2',
});
thrown.self = thrown;
const pay = tool('pay', () => Promise.reject(thrown));

async function logOf(level, request) {
  const cwd = await folder();
  const options = { cwd, customTools: [pay], logging: { enabled: true, filePath: 'log', level }, baseContext: false };
  const { sdk } = await startScripted([calling('pay'), 'Sorry'], { ...options, systemPrompt: 'Be kind.' });
  const { run_id } = await sdk.generate(request);
  await sdk.disconnect();
  const lines = (await readFile(join(cwd, 'log'), 'utf8')).trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line)).filter(({ runId }) => runId === run_id);
}

it("gives programs a tool's exception, and keeps it out of JSON and from the model", async () => {
  const seen = [];
  const plugins = [tapping('toolResult', (result) => ({ ...result, content: `${seen.push(result.error)}` }))];
  const { sdk, model } = await startScripted([calling('pay'), 'Sorry'], { customTools: [pay], plugins });
  const events = [];
  sdk.on('event', (event) => event.type === 'tool_end' && events.push(event));
  const response = await sdk.generate('Go');
  expect([seen[0], events[0].result.error, response.tool_calls[0].error].map((error) => error === thrown)).toEqual([
    true,
    true,
    true,
  ]);
  expect(JSON.stringify([response, events, model.requests[1].entries])).not.toMatch(/hunter2|Bank|"error"/);
});

it("logs a tool's exception with its stack and cause, under the response's run_id", async () => {
  const log = await logOf('info', 'My secret question');
  expect(log.find(({ type }) => type === 'tool_end').result.error).toEqual({
    message: 'Refund failed',
    stack: expect.stringContaining('debugging.test.ts'),
    cause: { message: 'Bank is closed', stack: expect.any(String) },
  });
  expect(JSON.stringify(log)).not.toContain('secret question');
});

it('logs prompts from debug on, each part once and without the bytes of images', async () => {
  const content = [
    { type: 'text', text: 'Pay this' },
    { type: 'image_data', image_data: { data: 'AAAA', mimeType: 'image/png' } },
  ];
  const log = await logOf('debug', { messages: [{ role: 'user', content }] });
  const [first, second] = log.filter(({ type }) => type === 'model_request');
  expect(first).toMatchObject({ system: 'Be kind.', tools: ['pay'], from: 0 });
  expect(first.entries).toEqual([{ role: 'user', content: [content[0], { type: 'image' }] }]);
  expect(second).toMatchObject({ from: 1, entries: [{ role: 'assistant' }, { content: 'Refund failed' }] });
  expect(second.system).toBeUndefined();
});

it('warns once about a misspelt request field', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  afterTest(() => warn.mockRestore());
  const { sdk } = await startScripted(() => 'Hi');
  const request = { messages: [{ role: 'user', content: 'Go' }], maxTokens: 5, temperature: 0 };
  await sdk.generate(request);
  await sdk.getClient().generate(request);
  expect(warn.mock.calls.map(([message]) => message)).toEqual([
    '"maxTokens" is not a field of a request, and is ignored. Did you mean "max_tokens"?',
  ]);
});
