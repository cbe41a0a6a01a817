// Adapters for the Vercel AI SDK, versions 6 and 7. Its shapes are declared here, so that none of its packages is needed.
export { type ChatHandlerOptions, chatHandler } from './chat/handler.js';
export { type AiSdkModel, fromModel, type ModelOptions } from './model/provider.js';
export { type AiSdkTool, fromTools } from './tools.js';
