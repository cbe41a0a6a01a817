// What the host and a pack's process say to each other: one JSON object a line.
import type { Readable } from 'node:stream';
import type { Infer, ToolContext } from 'toolpack-runtime/plugin';
import { choice, flag, integer, list, object, options, record, text, typed } from 'toolpack-runtime/plugin';
import type { Built } from '../../kernel/loading/local-module.js';
import { toolSchema } from '../../schemas/tool-project.js';

export const CHANNEL = 3;
export const LARGEST_MESSAGE_MB = 16;
export const MOST_NESTING = 100;

export type PackCode =
  { readonly file: string; readonly built: Built } | { readonly use: string; readonly dir: string };
type CallFacts = Pick<ToolContext, 'callId' | 'workspaceRoot' | 'maxChars'>;

export interface Questions {
  load: PackCode;
  setUp: { readonly name: string; readonly config: object };
  execute: CallFacts & { readonly name: string; readonly args: Record<string, unknown> };
  /** Its answer also shows that the process is not stuck. */
  abort: { readonly id: number };
  dispose: null;
}

const anything = typed<unknown>('');
const image = object(
  { type: { const: 'image' }, source: object({ type: { const: 'data' }, data: text(''), mimeType: text('') }) },
  { detail: choice('', ['auto', 'low', 'high']) },
);

/** The pack can write anything to the channel, so these are all that the host believes. An image is never a path or a URL. */
export const ANSWERS = {
  load: object({ name: text(''), version: text('') }, { description: text(''), packages: record('', text('')) }),
  setUp: list('', {
    ...toolSchema,
    properties: { ...toolSchema.properties, needsApproval: flag('') },
    additionalProperties: false,
  }),
  // Content is made into text in the host, so that a value does not travel twice.
  execute: options({
    content: anything,
    isError: flag(''),
    images: list('', image),
    value: anything,
    exitCode: integer(''),
  }),
  abort: flag(''),
  dispose: flag(''),
} as const;

export type Method = keyof Questions;
export type Answer<Name extends Method> = Infer<(typeof ANSWERS)[Name]>;

export interface Question<Name extends Method = Method> {
  readonly id: number;
  readonly method: Name;
  readonly params: Questions[Name];
}

/** An answer, a failure, or without an `id` a line for the log. */
export interface Reply {
  readonly id?: number;
  readonly result?: unknown;
  readonly error?: { readonly message: string; readonly stack?: string };
  readonly log?: { readonly level: string; readonly message: string };
}

/** The lines of a stream. One that is longer than `mostChars` throws. */
export async function* linesOf(stream: Readable, mostChars: number): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const [first, ...others] = (chunk as string).split('\n');
    const lines = [rest + first, ...others];
    if ((lines[0] as string).length > mostChars) throw new Error(`It sent more than ${LARGEST_MESSAGE_MB} MB at once.`);
    rest = lines.pop() as string;
    yield* lines;
  }
}
