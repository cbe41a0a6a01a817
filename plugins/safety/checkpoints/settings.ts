import { type Infer, integer, options, text } from 'toolpack-runtime/plugin';

export const configSchema = options({
  path: text('The folder for the copies, which only their owner can read', {
    minLength: 1,
    default: '~/.toolpack/checkpoints',
  }),
  maxFileBytes: integer('A larger file is not copied', { minimum: 1, default: 10 * 2 ** 20 }),
  maxFiles: integer('A workspace with more files and folders, not counting ignored ones, has no checkpoints', {
    minimum: 1,
    default: 100_000,
  }),
  maxBytes: integer('A workspace with more bytes, not counting ignored files, has no checkpoints', {
    minimum: 1,
    default: 2 ** 30,
  }),
  keepTurns: integer('How many turns of a session can be undone', { minimum: 1, default: 50 }),
  keepDays: integer(
    'How long the checkpoints of an unused session last. Copies that nothing needs are removed once a day',
    { minimum: 1, default: 30 },
  ),
});

export type Config = Infer<typeof configSchema>;
