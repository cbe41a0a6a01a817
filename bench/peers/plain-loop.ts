import { type Converse, MODEL, type Setup, SYSTEM, type Tool } from './job.js';

/** Runs a call as a plain loop does: with no validation, hooks or time limit. */
export function runner(tools: readonly Tool[]): (name: string, args: unknown) => Promise<string> {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return (name, args) => (byName.get(name) as Tool).execute(args);
}

export const specOf = ({ execute: _, ...spec }: Tool): Omit<Tool, 'execute'> => spec;

export interface ChatChunk {
  choices: {
    delta: {
      content?: string | null;
      tool_calls?: { index: number; id?: string; function?: { name?: string; arguments?: string } }[];
    };
  }[];
}

type SendChat = (request: object, signal: AbortSignal, onChunk: (chunk: ChatChunk) => void) => Promise<void>;

/** The shortest tool loop on Chat Completions, over any way of sending a request. */
export function chatLoop({ tools }: Setup, send: SendChat): Converse {
  const run = runner(tools);
  const fixed = {
    model: MODEL,
    stream: true,
    tools: tools.map((tool) => ({ type: 'function', function: specOf(tool) })),
  };
  return async (prompt, onText, signal) => {
    const messages: object[] = [
      { role: 'system', content: SYSTEM },
      { role: 'user', content: prompt },
    ];
    for (;;) {
      const calls: { id?: string; type: 'function'; function: { name: string; arguments: string } }[] = [];
      await send({ ...fixed, messages }, signal, ({ choices }) => {
        const delta = choices[0]?.delta;
        if (delta?.content) onText(delta.content);
        for (const { index, id, function: part } of delta?.tool_calls ?? []) {
          calls[index] ??= { id, type: 'function', function: { name: part?.name ?? '', arguments: '' } };
          calls[index].function.arguments += part?.arguments ?? '';
        }
      });
      if (calls.length === 0) return;
      messages.push({ role: 'assistant', content: null, tool_calls: calls });
      for (const { id, function: called } of calls) {
        messages.push({
          role: 'tool',
          tool_call_id: id,
          content: await run(called.name, JSON.parse(called.arguments)),
        });
      }
    }
  };
}
