import { modeSchema, text } from 'toolpack-runtime/plugin';

export const promptSettings = {
  systemPrompt: text('The first part of every system prompt. In "run" and "chat", it replaces the built-in one'),
  baseContext: modeSchema.properties.baseContext,
};
