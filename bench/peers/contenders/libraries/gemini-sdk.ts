import { type Content, type FunctionCall, type FunctionDeclaration, GoogleGenerativeAI } from '@google/generative-ai';
import { type Converse, KEY, MODEL, type Setup, SYSTEM } from '../../job.js';
import { runner, specOf } from '../../plain-loop.js';

export default (setup: Setup): Converse => {
  const tools = [{ functionDeclarations: setup.tools.map(specOf) as FunctionDeclaration[] }];
  const settings = { model: MODEL, systemInstruction: SYSTEM, tools };
  const model = new GoogleGenerativeAI(KEY).getGenerativeModel(settings, { baseUrl: setup.url });
  const run = runner(setup.tools);
  return async (prompt, onText, signal) => {
    const contents: Content[] = [{ role: 'user', parts: [{ text: prompt }] }];
    for (;;) {
      const calls: FunctionCall[] = [];
      for await (const { candidates } of (await model.generateContentStream({ contents }, { signal })).stream) {
        for (const { text, functionCall } of candidates?.[0]?.content.parts ?? []) {
          if (text) onText(text);
          if (functionCall) calls.push(functionCall);
        }
      }
      if (calls.length === 0) return;
      for (const functionCall of calls) {
        const { name, args } = functionCall;
        contents.push(
          { role: 'model', parts: [{ functionCall }] },
          { role: 'user', parts: [{ functionResponse: { name, response: { output: await run(name, args) } } }] },
        );
      }
    }
  };
};
