import { definePlugin, type Plugin } from 'toolpack-runtime/plugin';

/** A small model takes the result of `handoff` for the end of the job, so billing is not shown triage's work. */
export const freshStart: Plugin = definePlugin({
  manifest: { name: 'fresh-start', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    ctx.tap('history', (entries) => {
      const handoff = entries.findLastIndex(
        (entry) => entry.role === 'tool' && entry.name === 'handoff' && !entry.isError,
      );
      if (handoff < 0) return undefined;
      const firstReply = entries.findIndex(({ role }, index) => index > handoff && role === 'assistant');
      return entries.filter(({ role }, index) => role === 'user' || (firstReply >= 0 && index >= firstReply));
    });
  },
});
