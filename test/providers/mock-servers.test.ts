import { expect, it } from '@jest/globals';
import { calling, failureOf } from '../support/runtime.js';
import { connect, weather } from './support.js';

// Each case spoils one thing in a request that the mock would otherwise accept.
it.each([
  ['openai (chat)', /"weather_get"/g, '"weather.get"', 'does not match'],
  ['openai (chat)', '"reasoning_effort":"none"', '"reasoning_effort":"low"', '/v1/responses'],
  ['openai (chat)', /"role":"tool"/, '"role":"user"', 'needs a tool message'],
  ['openai (chat)', 'Sunny in Oslo', ' ', 'blank'],
  ['openai (chat)', 'Sunny', '\\ud83d', 'lone surrogate'],
  ['mistral', /(?<=id":")\w{9}/g, 'call_too_long', 'is not valid'],
  ['deepseek', /,"reasoning_content":"\w+"/, '', 'passed back'],
  ['openai (responses)', /"encrypted_content":"\w+"/, '"status":null', 'not stored'],
  ['openai (responses)', /"id":"fc\w+",/, '', 'item that follows'],
  ['anthropic', '"thinking":"Thought"', '"thinking":"Edited"', 'signature'],
  ['anthropic', /"drop_block"(.*)Weather\?(?=.*Sunny)/, '"error"$1Edited', 'has changed'],
  ['anthropic', '"input_schema":{', '"input_schema":{"anyOf":[{}],', 'at its root'],
  ['anthropic', '"tool_use_id":"', '"tool_use_id":"x', 'needs a tool_result'],
  ['gemini', /,"thoughtSignature":"\w+"/, '', 'missing its thought signature'],
  ['gemini', '"functionResponse":{"id":"', '"functionResponse":{"id":"x', 'must match'],
  ['ollama', '"arguments":{"city":"Oslo"}', '"arguments":"{}"', 'must be an object'],
])('the mock of %s refuses %s spoilt to %j', async (target, from, to, reason) => {
  const spoil = (url, init) => fetch(url, { ...init, body: init.body.replace(from, to) });
  const script = [{ reasoning: 'Thought', ...calling('weather.get', { city: 'Oslo' }) }, 'Done'];
  const { sdk, server } = await connect(target, script, { settings: { fetch: spoil }, customTools: [weather] });
  expect((await failureOf(sdk.generate('Weather?'))).name).toBe('InvalidRequestError');
  expect(server.refusals).toEqual([expect.stringContaining(reason)]);
});
