import { createOpenAI } from '@ai-sdk/openai';
import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { type Converse, KEY, MAX_ROUNDS, MODEL, type Setup, SYSTEM } from '../../job.js';

export default (setup: Setup): Converse => {
  const model = createOpenAI({ apiKey: KEY, baseURL: `${setup.url}/v1` }).chat(MODEL);
  const tools = setup.tools.map(({ name: id, parameters: inputSchema, ...rest }) => [
    id,
    createTool({ id, inputSchema, ...rest }),
  ]);
  const agent = new Agent({ id: 'shop', name: 'Shop', instructions: SYSTEM, model, tools: Object.fromEntries(tools) });
  return async (prompt, onText, abortSignal) => {
    const { fullStream } = await agent.stream(prompt, { maxSteps: MAX_ROUNDS, abortSignal });
    for await (const part of fullStream) if (part.type === 'text-delta') onText(part.payload.text);
  };
};
