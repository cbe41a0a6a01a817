import OpenAI from 'openai';
import { type Converse, KEY, MODEL, type Setup, SYSTEM } from '../../job.js';
import { runner, specOf } from '../../plain-loop.js';

export default (setup: Setup): Converse => {
  const client = new OpenAI({ apiKey: KEY, baseURL: `${setup.url}/v1` });
  const run = runner(setup.tools);
  const tools = setup.tools.map((tool) => ({ type: 'function' as const, strict: false, ...specOf(tool) }));
  return async (prompt, onText, signal) => {
    const input: OpenAI.Responses.ResponseInput = [{ role: 'user', content: prompt }];
    for (;;) {
      const calls: OpenAI.Responses.ResponseFunctionToolCall[] = [];
      const request = { model: MODEL, instructions: SYSTEM, input, tools, store: false, stream: true as const };
      for await (const event of await client.responses.create(request, { signal })) {
        if (event.type === 'response.output_text.delta') onText(event.delta);
        if (event.type === 'response.output_item.done' && event.item.type === 'function_call') calls.push(event.item);
      }
      if (calls.length === 0) return;
      for (const call of calls) {
        const output = await run(call.name, JSON.parse(call.arguments));
        input.push(call, { type: 'function_call_output', call_id: call.call_id, output });
      }
    }
  };
};
