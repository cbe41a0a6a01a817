import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { definePlugin, type LogLevel, type ModelRequest, options, type Run } from 'toolpack-runtime/plugin';
import { fieldsOf, levelOf, promptOf } from './fields.js';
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
    if (!wants('debug')) return;

    const previous = new WeakMap<Run, ModelRequest>();
    const logPrompt = (request: ModelRequest, run: Run): void => {
      write('debug', { ...promptOf(request, previous.get(run)), runId: run.id });
      previous.set(run, request);
    };
    ctx.tap('modelRequest', logPrompt, { stage: Number.MAX_SAFE_INTEGER });
  },
});
