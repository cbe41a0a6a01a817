// Answers fixed messages, such as "/help", without calling a model.
import { definePlugin, object, record, text, textOf } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'canned-answers',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ answers: record('The answer to each message', text('')) }),
  },
  setup(ctx, config) {
    const answers = new Map(Object.entries(config.answers));
    ctx.tap('runStrategy', async (_settings, run) => {
      const last = run.entries.at(-1);
      const answer = last?.role === 'user' && answers.get(textOf(last).trim());
      if (!answer) return undefined;
      // The event is for whoever reads the stream, and the entry for the conversation.
      run.emit({ type: 'text_delta', text: answer });
      await run.commit({ role: 'assistant', content: [{ type: 'text', text: answer }] });
      return { text: answer, finishReason: 'stop' };
    });
  },
});
