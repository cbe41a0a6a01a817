// One import for all providers: they share most of their code, and Jest fails to link such modules side by side.
import anthropic from '../../providers/anthropic/index.js';
import gemini from '../../providers/gemini/index.js';
import ollama from '../../providers/ollama/index.js';
import { openAiPlugin } from '../../providers/openai/index.js';
import type { VendorName } from '../../providers/shared/vendors.js';
import type { Plugin } from '../../schemas/plugin.js';

export function pluginOf(vendor: VendorName): Plugin {
  if (vendor === 'anthropic') return anthropic;
  if (vendor === 'gemini') return gemini;
  return vendor === 'ollama' ? ollama : openAiPlugin(vendor);
}
