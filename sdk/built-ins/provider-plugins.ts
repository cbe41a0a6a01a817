// One import for all providers: they share most of their code, and Jest fails to link such modules side by side.
export { default as anthropic } from '../../providers/anthropic/index.js';
export { default as deepseek } from '../../providers/deepseek/index.js';
export { default as gemini } from '../../providers/gemini/index.js';
export { default as mistral } from '../../providers/mistral/index.js';
export { default as ollama } from '../../providers/ollama/index.js';
export { default as openai } from '../../providers/openai/index.js';
export { default as openrouter } from '../../providers/openrouter/index.js';
export { default as xai } from '../../providers/xai/index.js';
