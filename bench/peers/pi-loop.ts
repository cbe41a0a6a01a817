import { CONTEXT_WINDOW, type Converse, KEY, MODEL, type Setup, SYSTEM } from './job.js';

/** What the agents of pi's two releases have in common. */
interface PiAgent {
  subscribe(
    listener: (event: { type: string; assistantMessageEvent?: { type: string; delta?: string } }) => void,
  ): void;
  prompt(text: string): Promise<void>;
  abort(): void;
}

export function piLoop({ url, tools }: Setup, createAgent: (options: object) => PiAgent): Converse {
  const model = {
    api: 'openai-completions',
    provider: MODEL,
    id: MODEL,
    name: MODEL,
    baseUrl: `${url}/v1`,
    contextWindow: CONTEXT_WINDOW,
    maxTokens: 4096,
    input: ['text'],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  };
  const piTools = tools.map(({ execute, ...spec }) => ({
    ...spec,
    label: spec.name,
    execute: async (_callId: string, args: unknown) => ({ content: [{ type: 'text', text: await execute(args) }] }),
  }));
  return (prompt, onText, signal) => {
    const agent = createAgent({ initialState: { model, systemPrompt: SYSTEM, tools: piTools }, getApiKey: () => KEY });
    signal.addEventListener('abort', () => agent.abort());
    agent.subscribe(({ assistantMessageEvent: event }) => {
      if (event?.type === 'text_delta') onText(event.delta ?? '');
    });
    return agent.prompt(prompt);
  };
}
