import { copy, isRecord, problemsWith, type Run, refusalIn } from 'toolpack-runtime/plugin';
import type { Fields, Reply } from './link.js';
import { wellFormedSchema } from './schema.js';

/** Puts a server's question to `approvalAsk`. Gives the reply, or else the reason to decline. */
export async function putQuestion(
  server: string,
  params: Fields,
  run: Run,
  signal: AbortSignal,
): Promise<Reply | string> {
  const url = params.mode === 'url' ? String(params.url) : undefined;
  const schema = wellFormedSchema(params.requestedSchema);
  const fields = Object.keys(schema.properties ?? {});
  const form = !url && fields.length > 0 ? schema : undefined;
  const question = `The MCP server "${server}" asks: ${params.message}${url ? `\nOpen ${url} and say yes.` : ''}`;

  const answer = await run.call('approvalAsk', { kind: 'elicitation', question, server, form, url, signal });
  const refusal = refusalIn(answer);
  if (refusal) return refusal;
  if (!form) return url ? { action: 'accept' } : { action: 'accept', content: {} };

  const given = typeof answer === 'object' ? answer.content : undefined;
  // Not even the form's defaults, since nobody has seen them.
  if (!isRecord(given)) return 'It is a form, and the answer had no "content".';
  const content = copy(Object.fromEntries(Object.entries(given).filter(([name]) => fields.includes(name))));
  const problems = await problemsWith(form, content, { fillDefaults: true });
  return problems ? `The answer does not fit its form. ${problems}` : ({ action: 'accept', content } as Reply);
}
