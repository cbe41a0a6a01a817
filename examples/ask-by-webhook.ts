// Puts each question to a service of yours, such as a chat bot, which replies once a person has decided.
import { definePlugin, isRecord, object, text } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'ask-by-webhook',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ url: text('Takes { question, details } and replies with { approved }') }),
  },
  setup(ctx, { url }) {
    ctx.tap('approvalAsk', async (request, { signal }) => {
      // The question only names the tool, and a person needs to see what it would be given.
      const details = request.kind === 'tool' ? request.arguments : undefined;
      const body = JSON.stringify({ question: request.question, details });
      const headers = { 'content-type': 'application/json' };
      const response = await fetch(url, { method: 'POST', headers, body, signal });
      const answer: unknown = response.ok && (await response.json());
      return isRecord(answer) && answer.approved === true;
    });
  },
});
