// The job that every contender is given. The server and the workloads both know it, so each can check the other.

export const APIS = {
  chat: 'Chat Completions',
  responses: 'Responses',
  anthropic: 'Anthropic',
  gemini: 'Gemini',
  ollama: 'Ollama',
};
export type Api = keyof typeof APIS;

export interface Tool {
  readonly name: string;
  readonly description: string;
  readonly parameters: { type: 'object'; properties: Record<string, object>; [keyword: string]: unknown };
  execute(args: unknown): Promise<string>;
}

export interface Setup {
  readonly api: Api;
  /** The server's origin. */
  readonly url: string;
  readonly tools: readonly Tool[];
}

/** Holds one new conversation to its end. */
export type Converse = (prompt: string, onText: (delta: string) => void, signal: AbortSignal) => Promise<void>;

/** The default export of a contender's file. */
export type Contender = (setup: Setup) => Converse | Promise<Converse>;

/** What the model does: `rounds` calls in turn, each with `padding` more bytes of arguments, then an answer. */
export interface Task {
  readonly rounds: number;
  readonly padding: number;
  readonly deltas: number;
}

export const MODEL = 'bench';
export const KEY = 'none';
export const SYSTEM = 'Look things up in the catalogues before you answer.';
export const TOOL_COUNT = 77;
export const MAX_ROUNDS = 1000;
/** Large enough that nobody compacts the history. */
export const CONTEXT_WINDOW = 10_000_000;

const RESULT_LENGTH = 2048;
const LINE = 'print("some code")\n';

export const promptFor = ({ rounds, padding, deltas }: Task): string => `task ${rounds} ${padding} ${deltas}`;
export const answerTo = ({ deltas }: Task): string[] => Array.from({ length: deltas }, (_, index) => `w${index % 97} `);
export const toolName = (index: number): string => `find_in_catalogue_${index % TOOL_COUNT}`;

export function argumentsFor(round: number, { padding }: Task): { text: string; [name: string]: unknown } {
  const text = LINE.repeat(padding / (JSON.stringify(LINE).length - 2));
  return { text, page: round + 1, sort: 'price', only: { seller: 'acme' } };
}

/** How a result starts. It shows which call it answers, and that the arguments came whole. */
export const receipt = (page: number, textLength: number): string => `receipt ${page} of ${textLength}.`;

export function toolsThatCall(onCall: () => void): Tool[] {
  return Array.from({ length: TOOL_COUNT }, (_, index) => ({
    name: toolName(index),
    description: `Finds the products of catalogue ${index} that fit a text, and returns one page of them with prices and stock.`,
    parameters: {
      type: 'object',
      properties: {
        text: { type: 'string', description: `Words to look for in catalogue ${index}.` },
        page: { type: 'integer', minimum: 1, maximum: MAX_ROUNDS, description: 'Which page to return.' },
        sort: { type: 'string', enum: ['match', 'price', 'rating'], description: 'The order of the products.' },
        columns: { type: 'array', items: { type: 'string' }, description: 'What to show of each product.' },
        only: {
          type: 'object',
          properties: {
            seller: { type: 'string', description: 'Products of this seller.' },
            inStock: { type: 'boolean', description: 'Products that can be shipped today.' },
          },
          additionalProperties: false,
        },
      },
      required: ['text', 'page'],
      additionalProperties: false,
    },
    async execute(args) {
      const { page, text } = args as { page: number; text: string };
      onCall();
      return receipt(page, text.length).padEnd(RESULT_LENGTH, ' a product');
    },
  }));
}
