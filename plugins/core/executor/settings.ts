import { integer, list, MAX_TIMER_MS, text, typed } from 'toolpack-runtime/plugin';

export const executorSettings = {
  enabledTools: list(
    'Permit these tools. With neither this list nor enabledToolCategories, all are permitted',
    text(''),
  ),
  enabledToolCategories: list('Permit the tools of these categories, beside those in enabledTools', text('')),
  resultMaxChars: integer('A longer result is cut, with a note', { minimum: 1, default: 20_000 }),
  timeoutMs: integer('The time limit of a call, not counting any wait for approval. 0 means none', {
    minimum: 0,
    maximum: MAX_TIMER_MS,
    default: 120_000,
  }),
  additionalConfigurations: typed<Record<string, unknown>>(
    'Your own settings, which every tool gets as context.config',
    { type: 'object' },
  ),
};
