// Uses the hook and the service of notes.ts, and is restarted whenever that is reloaded.
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'notes-signature', version: '1.0.0', apiVersion: 1, requires: { notes: '^1.2' } },
  setup(ctx) {
    const notes = ctx.use('notes');
    ctx.tap('noteSaving', ({ text }) => ({ text: `#${notes.all().length + 1} ${text}` }));
  },
});
