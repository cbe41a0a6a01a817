// What `useChat` posts, as far as it is read.
import {
  flag,
  type Infer,
  isDeeperThan,
  list,
  object,
  options,
  problemsWith,
  record,
  text,
  typed,
} from 'toolpack-runtime/plugin';

const MOST_MESSAGES = 10_000;
const MAX_DEPTH = 110;

/** Pages and later versions of the AI SDK add fields of their own. */
const open = { additionalProperties: true } as const;

const partSchema = {
  ...object(
    { type: text('') },
    {
      text: text(''),
      url: text(''),
      mediaType: text(''),
      filename: text(''),
      toolCallId: text('', { minLength: 1 }),
      toolName: text(''),
      state: text(''),
      input: typed<unknown>(''),
      output: typed<unknown>(''),
      errorText: text(''),
      approval: { ...object({ id: text('') }, { approved: flag(''), reason: text('') }), ...open },
      callProviderMetadata: { ...options({ toolpack: options({ ticket: text('') }) }), ...open },
    },
  ),
  ...open,
};

/** What the handler has put into a message's metadata, to get it back with the next request. */
const notesSchema = options({
  replies: record('Whole replies as JSON, by their signatures', text('')),
  results: record('By call, the text that the model got in place of the output', text('')),
  handoffs: record('By call, the signature of its result', text('')),
  mode: object({ name: text('Where the handoffs have led'), signature: text('') }),
});

const messageSchema = {
  ...object(
    { role: { enum: ['system', 'user', 'assistant'] }, parts: list('', partSchema) },
    { metadata: typed<{ toolpack?: Notes } | null>('', { properties: { toolpack: notesSchema } }) },
  ),
  ...open,
};

const bodySchema = { ...object({ messages: list('', messageSchema, { minItems: 1 }) }), ...open };

export type Notes = Infer<typeof notesSchema>;
export type UiPart = Infer<typeof partSchema>;
export type UiMessage = Infer<typeof messageSchema>;

export const refusal = (status: number, message: string): Response =>
  new Response(message, {
    status,
    headers: { 'content-type': 'text/plain; charset=utf-8', ...(status === 405 && { allow: 'POST' }) },
  });

/** Throws the response that refuses the request. */
export async function readMessages(request: Request, maxBytes: number): Promise<UiMessage[]> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw refusal(413, `The conversation is larger than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  if (size === 0) throw refusal(400, 'The body is empty. Does a body parser, such as express.json(), run first?');
  const body = await new Response(Buffer.concat(chunks)).json().then(Object, () => {
    throw refusal(400, 'The body is not JSON.');
  });
  if (body.messages?.length > MOST_MESSAGES)
    throw refusal(413, `The conversation has more than ${MOST_MESSAGES} messages.`);
  const problems = isDeeperThan(MAX_DEPTH, body) ? 'It nests too deep.' : await problemsWith(bodySchema, body);
  if (problems) throw refusal(400, `The body is not what useChat sends. ${problems}`);
  return body.messages;
}
