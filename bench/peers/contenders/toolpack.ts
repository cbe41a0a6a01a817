// The built package through its public API, with the default plugins, validation and hooks.
import type { Toolpack, ToolpackInitConfig } from 'toolpack-runtime';
import { CONTEXT_WINDOW, type Converse, KEY, MAX_ROUNDS, MODEL, type Setup, SYSTEM } from '../job.js';

const built: typeof import('toolpack-runtime') = await import(new URL('../../../dist/index.js', import.meta.url).href);

export function start({ api, url, tools }: Setup, options?: ToolpackInitConfig): Promise<Toolpack> {
  const settings = { apiKey: KEY, baseUrl: url, contextWindow: CONTEXT_WINDOW };
  const isOpenAi = api === 'chat' || api === 'responses';
  const catalogues = built.createToolProject({
    key: 'catalogues',
    name: 'catalogues',
    displayName: 'Catalogues',
    version: '1.0.0',
    description: 'Finds products',
    category: 'shop',
    tools: [...tools],
  });
  return built.Toolpack.init({
    providers: isOpenAi ? { openai: { ...settings, api, baseUrl: `${url}/v1` } } : { [api]: settings },
    customTools: [catalogues],
    ...options,
  });
}

export function conversing(sdk: Toolpack): Converse {
  return async (prompt, onText, signal) => {
    const messages = [
      { role: 'system' as const, content: SYSTEM },
      { role: 'user' as const, content: prompt },
    ];
    for await (const { delta } of sdk.stream({ model: MODEL, messages, signal, maxToolRounds: MAX_ROUNDS })) {
      if (delta) onText(delta);
    }
  };
}

export default async (setup: Setup): Promise<Converse> => conversing(await start(setup));
