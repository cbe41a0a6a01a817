import OpenAI from 'openai';
import { type Converse, KEY, type Setup } from '../../job.js';
import { chatLoop } from '../../plain-loop.js';

export default (setup: Setup): Converse => {
  const client = new OpenAI({ apiKey: KEY, baseURL: `${setup.url}/v1` });
  return chatLoop(setup, async (request, signal, onChunk) => {
    const body = request as OpenAI.ChatCompletionCreateParamsStreaming;
    for await (const chunk of await client.chat.completions.create(body, { signal })) onChunk(chunk);
  });
};
