import type { Infer } from 'toolpack-runtime/plugin';
import { choice, either, flag, integer, MAX_TIMER_MS, object, options, record, text } from 'toolpack-runtime/plugin';

const location = text('A SQLite file, or a postgres:// or mysql:// URL. Variables of the environment are filled in');

export const databaseSettings = {
  connections: record(
    'Databases that the model reaches by name, without seeing their passwords',
    either(location, object({ url: location }, { readOnly: flag('Refuse every change to this database') })),
  ),
  readOnly: flag('Refuse every change to every database', { default: false }),
  format: choice('How db.query gives rows. A table names each column once', ['json', 'table'], { default: 'json' }),
  maxRows: integer('The most rows that a query returns', { minimum: 1, maximum: 1_000_000, default: 1000 }),
  timeoutMs: integer('A statement is cancelled after this', { minimum: 1, maximum: MAX_TIMER_MS, default: 30_000 }),
};

export const settingsSchema = options({
  ...databaseSettings,
  allowNetwork: flag('false leaves only SQLite', { default: true }),
  allowFileWrite: flag('false has the effect of readOnly', { default: true }),
});

export type Settings = Infer<typeof settingsSchema>;
