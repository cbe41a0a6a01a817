import { type Message, Ollama, type ToolCall } from 'ollama';
import { type Converse, MODEL, type Setup, SYSTEM } from '../../job.js';
import { runner, specOf } from '../../plain-loop.js';

export default (setup: Setup): Converse => {
  const client = new Ollama({ host: setup.url });
  const run = runner(setup.tools);
  const tools = setup.tools.map((tool) => ({ type: 'function', function: specOf(tool) }));
  return async (prompt, onText) => {
    const messages: Message[] = [
      { role: 'system', content: SYSTEM },
      { role: 'user', content: prompt },
    ];
    for (;;) {
      const calls: ToolCall[] = [];
      for await (const { message } of await client.chat({ model: MODEL, messages, tools, stream: true })) {
        if (message.content) onText(message.content);
        if (message.tool_calls) calls.push(...message.tool_calls);
      }
      if (calls.length === 0) return;
      messages.push({ role: 'assistant', content: '', tool_calls: calls });
      for (const { function: called } of calls) {
        messages.push({ role: 'tool', tool_name: called.name, content: await run(called.name, called.arguments) });
      }
    }
  };
};
