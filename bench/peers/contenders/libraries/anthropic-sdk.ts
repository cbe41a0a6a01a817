// On the raw events, which cost less than the SDK's `messages.stream` helper.
import Anthropic from '@anthropic-ai/sdk';
import { type Converse, KEY, MODEL, type Setup, SYSTEM } from '../../job.js';
import { runner } from '../../plain-loop.js';

export default (setup: Setup): Converse => {
  const client = new Anthropic({ apiKey: KEY, baseURL: setup.url });
  const run = runner(setup.tools);
  const tools = setup.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  return async (prompt, onText, signal) => {
    const messages: Anthropic.MessageParam[] = [{ role: 'user', content: prompt }];
    for (;;) {
      let call: Anthropic.ToolUseBlock | undefined;
      let json = '';
      const request = { model: MODEL, max_tokens: 4096, system: SYSTEM, messages, tools, stream: true as const };
      for await (const event of await client.messages.create(request, { signal })) {
        if (event.type === 'content_block_start' && event.content_block.type === 'tool_use') call = event.content_block;
        if (event.type !== 'content_block_delta') continue;
        if (event.delta.type === 'text_delta') onText(event.delta.text);
        if (event.delta.type === 'input_json_delta') json += event.delta.partial_json;
      }
      if (!call) return;
      const { id, name } = call;
      const input: unknown = JSON.parse(json);
      messages.push(
        { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: await run(name, input) }] },
      );
    }
  };
};
