// Writes what each run adds to its conversation into a file of its own, an entry a line.
import { appendFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'transcript', version: '1.0.0', apiVersion: 1 },
  async setup(ctx) {
    const folder = join(ctx.use('host').cwd, 'transcripts');
    await mkdir(folder, { recursive: true });
    // The run waits for this tap, so a call is on disk before it runs.
    ctx.tap('entryCommit', (entry, run) => appendFile(join(folder, `${run.id}.jsonl`), `${JSON.stringify(entry)}\n`));
  },
});
