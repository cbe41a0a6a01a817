import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { definePlugin, either, fault, flag, list, object, text } from 'toolpack-runtime/plugin';
import { Comparer } from './compare.js';
import { play } from './play.js';
import { Player } from './player.js';
import { record } from './record.js';
import { readRecording } from './recording.js';

export default definePlugin({
  manifest: {
    name: 'replay',
    version: '1.0.0',
    apiVersion: 1,
    description: "Records the model's replies to a file, and plays them once that file exists",
    requires: { secrets: '*' },
    configSchema: object(
      { file: text('The recording, a YAML file. A relative path starts at the working directory', { minLength: 1 }) },
      {
        tools: either(
          flag('With true, tools do not run, and give their recorded results (default false)'),
          list('A list of names does that for those tools only', text('')),
        ),
        ignore: list('Regular expressions for text that may differ between runs, besides dates and UUIDs', text('')),
        record: flag('Record if the file is missing. Set false in CI, to make that an error (default true)'),
      },
    ),
  },
  async setup(ctx, { file, tools = false, ignore = [], record: mayRecord = true }) {
    const path = resolve(ctx.use('host').cwd, file);
    const comparer = new Comparer(ignore);
    const source = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? '' : Promise.reject(error),
    );
    if (source) {
      const recording = await readRecording(source, path);
      play(ctx, new Player(recording, comparer, path), recording.models, tools);
    } else if (mayRecord) record(ctx, path);
    else throw fault('REPLAY_INVALID', `There is no recording ${path}, and "record" is false.`);
  },
});
