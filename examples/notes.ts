// Offers other plugins a service, and a hook of its own. See notes-signature.ts for the other side.
import { definePlugin, defineTool, type Hook } from 'toolpack-runtime/plugin';

declare module 'toolpack-runtime/plugin' {
  interface Hooks {
    noteSaving: Hook<'waterfall', { text: string }>;
  }
  interface Services {
    notes: { all(): readonly string[] };
  }
}

export default definePlugin({
  manifest: { name: 'notes', version: '1.2.0', apiVersion: 1, hooks: { noteSaving: 'waterfall' } },
  setup(ctx) {
    const notes: string[] = [];
    ctx.provide('notes', { all: () => notes });
    ctx.add(
      'tools',
      defineTool({
        name: 'notes.save',
        description: 'Keep a note for later.',
        effects: [],
        parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
        async execute(note, { run }) {
          const { text } = await run.call('noteSaving', note);
          notes.push(text);
          return `Saved: ${text}`;
        },
      }),
    );
  },
});
