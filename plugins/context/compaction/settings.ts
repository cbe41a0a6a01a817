import { number } from 'toolpack-runtime/plugin';

export const compactionSettings = {
  threshold: number('The share of the context window at which older history is summarised', {
    minimum: 0.1,
    maximum: 1,
    default: 0.8,
  }),
};
