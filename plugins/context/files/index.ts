import type { Entry, Run, UserEntry } from 'toolpack-runtime/plugin';
import { definePlugin, InvalidRequestError, oncePer, STAGE } from 'toolpack-runtime/plugin';

const hasFile = (entry: Entry): entry is UserEntry =>
  entry.role === 'user' && entry.content.some((part) => part.type === 'file');

export default definePlugin({
  manifest: {
    name: 'files',
    version: '1.0.0',
    apiVersion: 1,
    description: "Gives the model a message's files in a form that it can read",
  },
  setup(ctx) {
    /** An entry is read once in each form, by whether its PDFs stay PDFs. */
    const formsOf = oncePer((_entry: UserEntry) => new Map<boolean, UserEntry>());
    const refusedPdfs = new WeakSet<Run>();

    async function withFilesRead(entries: readonly Entry[], run: Run): Promise<Entry[]> {
      const { readFiles } = await import('./read.js');
      const { provider = '', model = '' } = run.settings;
      const keepsPdf = !refusedPdfs.has(run) && (run.items('providers').get(provider)?.takesPdf?.(model) ?? false);
      const read = [...entries];
      for (const [index, entry] of entries.entries()) {
        if (!hasFile(entry)) continue;
        const isNewest = index === entries.length - 1;
        const form = formsOf(entry).get(keepsPdf) ?? (await readFiles(entry, run, { keepsPdf, isNewest }));
        formsOf(entry).set(keepsPdf, form);
        read[index] = form;
      }
      return read;
    }
    ctx.tap('history', (entries, run) => (entries.some(hasFile) ? withFilesRead(entries, run) : undefined));

    // An API has limits on a PDF's pages and size, and a server that only imitates the API may take none.
    ctx.tap(
      'modelError',
      ({ error, request, outputShown }, run) => {
        if (!(error instanceof InvalidRequestError) || outputShown || refusedPdfs.has(run)) return undefined;
        if (!request.entries.some(hasFile)) return undefined;
        ctx.log.warn(`Sending PDFs as text: ${error.message}`);
        refusedPdfs.add(run);
        return { retry: true };
      },
      { stage: STAGE.early },
    );
  },
});
