import { LOG_LEVELS, type Logger, type LogLevel } from '../schemas/log.js';

export function createLogger(write: (level: LogLevel, message: string) => void): Logger {
  const writer = (level: LogLevel) => (message: string) => write(level, message);
  const byLevel = Object.fromEntries(LOG_LEVELS.map((level) => [level, writer(level)])) as Pick<Logger, LogLevel>;
  return Object.assign(writer('info'), byLevel);
}
