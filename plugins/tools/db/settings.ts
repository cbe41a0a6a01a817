import type { Infer } from 'toolpack-runtime/plugin';
import { choice, either, flag, integer, MAX_TIMER_MS, object, options, record, text } from 'toolpack-runtime/plugin';

const location = text('A SQLite file, or a postgres:// or mysql:// URL. Variables of the environment are filled in');

export const databaseSettings = {
  connections: record(
    'Databases that the model reaches by name, without seeing their passwords',
    either(location, object({ url: location }, { readOnly: flag('Refuse every change to this database') })),
  ),
  readOnly: flag('Refuse every change to every database', { default: false }),
  format: choice('How db.query gives rows. A table is tab-separated, and costs fewer tokens', ['json', 'table'], {
    default: 'json',
  }),
  maxRows: integer('The most rows that a query returns. tools.resultMaxChars also applies', {
    minimum: 1,
    maximum: 1_000_000,
    default: 1000,
  }),
  timeoutMs: integer('The time limit of a statement', { minimum: 1, maximum: MAX_TIMER_MS, default: 30_000 }),
};

export const settingsSchema = options({
  ...databaseSettings,
  allowNetwork: flag('A copy of security.allowNetwork. false leaves only SQLite', { default: true }),
  allowFileWrite: flag('A copy of security.allowFileWrite. false has the effect of readOnly', { default: true }),
});

export type Settings = Infer<typeof settingsSchema>;
