import { createOpenAI } from '@ai-sdk/openai';
import { isStepCount, jsonSchema, streamText, type ToolSet } from 'ai';
import { type Converse, KEY, MAX_ROUNDS, MODEL, type Setup, SYSTEM } from '../../job.js';

export default (setup: Setup): Converse => {
  const model = createOpenAI({ apiKey: KEY, baseURL: `${setup.url}/v1` }).chat(MODEL);
  const tools: ToolSet = {};
  for (const { name, description, parameters, execute } of setup.tools) {
    tools[name] = { description, execute, inputSchema: jsonSchema(parameters) };
  }
  const stopWhen = isStepCount(MAX_ROUNDS);
  return async (prompt, onText, abortSignal) => {
    const { fullStream } = streamText({ model, tools, stopWhen, instructions: SYSTEM, prompt, abortSignal });
    for await (const part of fullStream) if (part.type === 'text-delta') onText(part.text);
  };
};
