import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { tool } from '../support/runtime.js';
import { collect, connect, user } from './support.js';

const parameters = { type: 'object', properties: { city: { type: 'string' }, days: { type: 'integer' } } };
const customTools = [tool('weather.get', (args) => JSON.stringify(args), { parameters })];
const CALL = '{"name": "weather_get", "arguments": {"city": "7", "days": 2}}';

describe.each(['openai (chat)', 'openai (responses)', 'anthropic (4.5)', 'ollama'])('%s', (target) => {
  it('takes a <think> block as reasoning, however the stream is cut', async () => {
    let text;
    const { sdk } = await connect(target, () => ({ text }));
    const whole = '\n<think>\n2 < 3 </th so</think>\n\nFour <think>.';
    const property = fc.asyncProperty(fc.uniqueArray(fc.nat(whole.length), { maxLength: 20 }), async (places) => {
      const cuts = [0, ...places.sort((a, b) => a - b)];
      text = cuts.map((from, index) => whole.slice(from, cuts[index + 1]));
      const chunks = await collect(sdk.stream({ messages: [user('Sum?')] }));
      const all = (field) => chunks.map((chunk) => chunk[field] ?? '').join('');
      expect([all('reasoning'), all('delta')]).toEqual(['2 < 3 </th so', 'Four <think>.']);
    });
    await fc.assert(property, { seed: 5, numRuns: 15 });
    expect((await sdk.generate('Sum?')).content).toBe('Four <think>.');
  });

  it('runs a call that is written as text, and does not show it', async () => {
    const text = [...`<think>Hm</think>\n<tool_call>\n${CALL}\n</tool_call>\n`];
    const { sdk, server } = await connect(target, [{ text }, 'Sunny'], { customTools });
    const chunks = await collect(sdk.stream({ messages: [user('Weather?')] }));
    expect([chunks.map(({ delta }) => delta).join(''), server.refusals]).toEqual(['Sunny', []]);
    expect(chunks.at(-1).messages[1].content).toBe('{"city":"7","days":2}');
  });
});

it.each([
  [CALL, 1],
  [`<tool_call>${CALL}`, 1],
  [`<tool_call>${CALL.replace('_', '.')}</tool_call>\r\n<tool_call>${CALL}</tool_call>`, 2],
  [`<|python_tag|>${CALL.replace('arguments', 'parameters')}`, 1],
  [`[TOOL_CALLS] [${CALL}, ${CALL}]`, 2],
  ['[TOOL_CALLS]weather_get[ARGS]{"city": "7", "days": 2}', 1],
  [
    '<tool_call>weather_get\n<arg_key>city</arg_key>\n<arg_value>7</arg_value>\n<arg_key>days</arg_key><arg_value>2</arg_value>\n</tool_call>',
    1,
  ],
  ['<function=weather_get>{"city": "7", "days": 2}</function>', 1],
  [
    '<tool_call>\n<function=weather_get>\n<parameter=city>\n7\n</parameter>\n<parameter=days>\n2\n</parameter>\n</function>\n</tool_call>',
    1,
  ],
])('runs %j', async (text, count) => {
  const { sdk } = await connect('ollama', [text, 'Sunny'], { customTools });
  expect((await sdk.generate('Go')).tool_calls.map(({ result }) => result)).toEqual(
    Array(count).fill('{"city":"7","days":2}'),
  );
});

it.each([
  [`<tool_call>${CALL.slice(0, -3)}</tool_call>`, 'not valid JSON'],
  [`<tool_call>${CALL.slice(0, -3)}`, 'not valid JSON'],
  [`<tool_call>${CALL.replace('weather', 'wether')}</tool_call>`, 'There is no tool'],
  ['<tool_call>{"name": "weather_get", "arguments": {"city": "</tool_call> 7"}}</tool_call>', '</tool_call> 7'],
])('answers the call %s', async (text, result) => {
  const { sdk } = await connect('ollama', [text, 'Done'], { customTools });
  expect(await sdk.generate('Go')).toMatchObject({
    content: 'Done',
    tool_calls: [{ result: expect.stringContaining(result) }],
  });
});

it.each(
  [
    [`Write <tool_call>${CALL}</tool_call> to call it.`],
    [`<tool_call>${CALL}</tool_call> is how it is called.`],
    [`<tool_call>${CALL} is how it is called.`],
    [`\`\`\`\n<tool_call>${CALL}</tool_call>\n\`\`\``],
    [`${CALL} would do it.`],
    [CALL, { output: { type: 'object' } }],
    ['{"name": "weather_get", "description": "A tool", "parameters": {}}'],
    ['{"name": "Ada"}'],
    ['<thi'],
    [CALL, { response_format: 'json_object' }],
    [`<tool_call>${CALL}</tool_call>`, { tool_choice: 'none' }],
  ].map(([text, request]) => [text, request]),
)('leaves as text %j %j', async (text, request) => {
  const { sdk } = await connect('ollama', [{ text: [...text] }], { customTools });
  const { content, tool_calls } = await sdk.generate({ messages: [user('Go')], ...request });
  expect([content, tool_calls]).toEqual([text, undefined]);
});

it('does not run a written call that the output limit has cut', async () => {
  const { sdk } = await connect('ollama', [{ text: `<tool_call>${CALL}`, finishReason: 'length' }], { customTools });
  expect((await sdk.generate('Go')).tool_calls).toBeUndefined();
});

it('reads a thought that the template has opened, for a model that is said to', async () => {
  const { sdk } = await connect('ollama', ['Let me see.\n</think>\nFour.'], {
    settings: { models: { mock: { startsInThought: true } } },
  });
  expect((await sdk.generate('Sum?')).content).toBe('Four.');
});
