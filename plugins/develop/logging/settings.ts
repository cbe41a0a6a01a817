import { choice, text } from 'toolpack-runtime/plugin';

export const LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const;

export const loggingSettings = {
  filePath: text('The log file, relative to the working directory', { default: 'toolpack-sdk.log' }),
  level: choice('How much is logged. Prompts, arguments and results are logged from "debug" on', LEVELS, {
    default: 'info',
  }),
};
