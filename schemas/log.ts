export const LOG_LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogRecord {
  readonly level: LogLevel;
  readonly plugin: string;
  readonly message: string;
}

/** `log(message)` writes at `info`, and `log.warn(message)` and the like at their own level. */
export type Logger = ((message: string) => void) & Readonly<Record<LogLevel, (message: string) => void>>;
