import { modeSchema, text } from 'toolpack-runtime/plugin';

export const promptSettings = {
  systemPrompt: text('The base system prompt'),
  baseContext: modeSchema.properties.baseContext,
};
