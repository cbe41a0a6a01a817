import { fault } from 'toolpack-runtime/plugin';
import { detectProvider } from '../sdk/built-ins/providers.js';
import type { Engine } from '../sdk/engine/engine.js';

export const HOW_TO_CONNECT =
  'To use a real model, set a key such as OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, start Ollama, ' +
  'or list a server under "providers" in toolpack.config.json.';

const EXAMPLES = `
With a key:
  export ANTHROPIC_API_KEY=...

With Ollama, from https://ollama.com:
  ollama pull qwen3

With any server that has OpenAI's API, in ~/.toolpack/config/toolpack.config.json:
  { "providers": { "local": { "type": "openai", "baseUrl": "http://127.0.0.1:8080/v1", "model": "my-model" } } }`;

/** Whether there is a provider, after loading one that the machine offers if the config lists none. */
export async function findProvider({ kernel }: Engine): Promise<boolean> {
  if (kernel.items('providers').size > 0) return true;
  const detected = await detectProvider(kernel.use('host').env);
  if (detected) await kernel.plugins.load(detected);
  return detected !== undefined;
}

export async function requireProvider(engine: Engine): Promise<void> {
  const isConnected = await findProvider(engine);
  // First, so that a misspelt provider is reported by its name.
  engine.assertUsable();
  if (!isConnected) throw fault('PROVIDER_NOT_FOUND', `No model is connected. ${HOW_TO_CONNECT}\n${EXAMPLES}`);
}
