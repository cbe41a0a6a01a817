import { choice, text } from 'toolpack-runtime/plugin';

export const LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const;

export const loggingSettings = {
  filePath: text('Relative to the working directory', { default: 'toolpack-sdk.log' }),
  level: choice('', LEVELS, { default: 'info' }),
};
