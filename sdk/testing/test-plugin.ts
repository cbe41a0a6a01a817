import { fileURLToPath } from 'node:url';
import type { CompletionResponse, ModelRequest, RunEvent } from 'toolpack-runtime/plugin';
import { type Script, scripted } from '../../providers/scripted/index.js';
import type { ToolCallResult } from '../../schemas/completion.js';
import type { PluginSpec } from '../../schemas/kernel.js';
import type { ToolpackInitConfig } from '../engine/config.js';
import { Toolpack } from '../toolpack/toolpack.js';

export interface PluginTest extends ToolpackInitConfig {
  /** What the model replies. Leave it out when the plugin is a provider itself. */
  readonly script?: Script;
  readonly prompt?: string;
}

export interface PluginTestResult extends CompletionResponse {
  readonly calls: readonly ToolCallResult[];
  /** What the scripted model was sent. */
  readonly requests: readonly ModelRequest[];
  readonly events: readonly RunEvent[];
}

/**
 * Loads a plugin into a fresh runtime, runs one prompt against a scripted model, and stops the runtime.
 * No config file and no environment variable is read.
 * @example
 * const script = [{ calls: [{ name: 'greet', arguments: { name: 'Ada' } }] }, 'Done.'];
 * const { calls } = await testPlugin(greeter, { script });
 * assert.equal(calls[0].result, 'Hello, Ada!');
 */
export async function testPlugin(plugin: PluginSpec | URL, test: PluginTest = {}): Promise<PluginTestResult> {
  const { script, prompt = 'Go.', plugins = [], ...config } = test;
  const model = script && scripted(script);
  const tested = typeof plugin === 'object' && 'href' in plugin ? fileURLToPath(plugin.href as string) : plugin;
  const sdk = await Toolpack.init({
    configPath: false,
    env: {},
    ...config,
    plugins: [model ?? [], ...plugins, [tested]].flat(),
  });
  const events: RunEvent[] = [];
  sdk.on('event', (event) => events.push(event));
  try {
    const response = await sdk.generate(prompt);
    return { ...response, calls: response.tool_calls ?? [], requests: model?.requests ?? [], events };
  } finally {
    await sdk.disconnect();
  }
}
