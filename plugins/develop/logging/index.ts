import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { definePlugin, type LogLevel, options, type RunEvent } from 'toolpack-runtime/plugin';
import { LEVELS, loggingSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'logging',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Writes log records and run events to a file, one JSON object a line',
    requires: { secrets: '*' },
    configSchema: options(loggingSettings),
  },
  async setup(ctx, { filePath, level: threshold }) {
    const path = resolve(ctx.use('host').cwd, filePath);
    const secrets = ctx.use('secrets');
    await mkdir(dirname(path), { recursive: true });
    const file = createWriteStream(path, { flags: 'a', mode: 0o600 });
    await once(file, 'open');
    file.on('error', (error) => process.emitWarning(`Logging to ${path} has stopped: ${error.message}`));
    ctx.defer(() => finished(file.end()));

    const wants = (level: LogLevel): boolean => LEVELS.indexOf(level) <= LEVELS.indexOf(threshold);
    const write = (level: LogLevel, fields: object): void => {
      if (!wants(level) || !file.writable) return;
      file.write(`${secrets.redact(JSON.stringify({ time: new Date().toISOString(), level, ...fields }))}\n`);
    };

    ctx.tap('log', ({ level, ...record }) => write(level, record));
    ctx.tap('pluginChanged', (change) => change.type !== 'failed' && write('info', change));
    ctx.tap('event', (event) => write(levelOf(event), fieldsOf(event, wants('debug'))));
  },
});

function levelOf(event: RunEvent): LogLevel {
  if (event.type === 'run_end') return event.status === 'failed' ? 'error' : 'info';
  if (event.type === 'tool_end') return event.result.isError ? 'warn' : 'info';
  if (event.type === 'model_error') return 'warn';
  if (event.type === 'model_end') return 'info';
  return event.type.endsWith('_delta') ? 'trace' : 'debug';
}

/** What was said, and what tools took and gave, is logged only from `debug` on. */
function fieldsOf(event: RunEvent, withContent: boolean): object {
  if (event.type === 'tool_end') {
    const { id, name, failure, duration, content } = event.result;
    return { ...event, result: { id, name, failure, duration, ...(withContent && { content }) } };
  }
  return withContent ? event : { ...event, entry: undefined, outcome: undefined };
}
