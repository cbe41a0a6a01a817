import type { ImagePart, ToolCall } from './entries.js';
import {
  choice,
  type Infer,
  integer,
  type JsonSchema,
  list,
  MAX_TIMER_MS,
  object,
  record,
  strings,
  text,
} from './json-schema.js';
import type { Run, Session } from './run.js';
import type { Workspace } from './services.js';

export const EFFECTS = ['read', 'write', 'shell', 'network'] as const;
export type Effect = (typeof EFFECTS)[number];

/** What a model is told about a tool. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  /** The JSON Schema of the arguments. */
  readonly parameters: JsonSchema;
}

export interface ToolDefinition<Args = Record<string, unknown>> extends ToolSpec {
  readonly displayName?: string;
  readonly category?: string;
  /** What the tool can do. Policy goes by it. `[]` means nothing at all, and leaving it out means unknown. */
  readonly effects?: readonly Effect[];
  /** Overrides `tools.timeoutMs`. 0 means no limit, for a tool that keeps its own. */
  readonly timeoutMs?: number;
  /** Checks the arguments in place of `parameters`, for a tool with a schema library of its own. It refuses by throwing. */
  parse?(args: Record<string, unknown>): Args | Promise<Args>;
  /**
   * Gets arguments that fit `parameters`, with defaults filled in. A string goes to the model as it is,
   * a `ToolOutput` with its images, and anything else as JSON. A throw goes to the model as an error result.
   */
  execute(args: Args, context: ToolContext): unknown;
}

export interface ToolContext {
  readonly workspaceRoot: string;
  /** The `tools.additionalConfigurations` setting. */
  readonly config: Readonly<Record<string, unknown>>;
  readonly log: (message: string) => void;
  /** Aborts with the run, and at the tool's time limit. */
  readonly signal: AbortSignal;
  /** The `tools.resultMaxChars` setting, for a tool that pages its own output. */
  readonly maxChars: number;
  readonly callId: string;
  readonly run: Run;
  readonly session: Session;
  readonly workspace: Workspace;
}

/** What a tool returns when text is not enough. */
export interface ToolOutput {
  readonly type: 'tool_output';
  /** What the model reads. */
  readonly content: string;
  readonly images?: readonly ImagePart[];
  readonly isError?: boolean;
  /** The same result as data, for programs. The model does not see it. */
  readonly value?: unknown;
}

export type ToolFailure = 'unknown_tool' | 'invalid_arguments' | 'denied' | 'failed' | 'timeout' | 'aborted';

/** The end of one call. */
export interface ToolResult extends Omit<ToolCall, 'malformed'> {
  readonly content: string;
  readonly images?: readonly ImagePart[];
  readonly isError: boolean;
  readonly failure?: ToolFailure;
  /** What the tool returned, or the `value` of its `ToolOutput`. */
  readonly value?: unknown;
  /** In milliseconds. */
  readonly duration: number;
}

/** A call with valid arguments that is about to run. */
export interface GuardedCall extends ToolCall {
  readonly tool: ToolDefinition;
}

/**
 * Gives a tool its types: the type of the arguments follows from `parameters`.
 * @example
 * const greet = defineTool({
 *   name: 'greet',
 *   description: 'Greets someone',
 *   effects: [],
 *   parameters: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
 *   execute: ({ name }) => `Hello, ${name.trim()}!`,
 * });
 */
export function defineTool<const Schema extends JsonSchema>(
  tool: Omit<ToolDefinition<Infer<Schema>>, 'parameters'> & { parameters: Schema },
): ToolDefinition {
  return tool as ToolDefinition;
}

// Tools and projects may carry fields of their own, such as tags.
const open = { additionalProperties: true } as const;

export const toolSchema = {
  ...object(
    { name: text('', { minLength: 1 }), description: text(''), parameters: { type: 'object' } },
    {
      displayName: text(''),
      category: text(''),
      effects: list('', choice('', EFFECTS)),
      timeoutMs: integer('', { minimum: 0, maximum: MAX_TIMER_MS }),
    },
  ),
  ...open,
};

export const toolProjectManifestSchema = {
  ...object(
    {
      key: text('Identifies the project: lower case, digits and hyphens', { pattern: '^[a-z0-9][a-z0-9-]*$' }),
      name: text('The package name'),
      displayName: text('The name that people see'),
      version: text('A semver version'),
      description: text('One line on what the tools do'),
      category: text('The category of each tool that names none'),
    },
    { author: text(''), repository: text(''), tools: strings },
  ),
  ...open,
};

export const dependenciesSchema = record('npm packages that must be installed', text(''));

export type ToolProjectManifest = Infer<typeof toolProjectManifestSchema>;

/** A named, versioned set of tools. */
export interface ToolProject {
  manifest: ToolProjectManifest;
  tools: ToolDefinition[];
  dependencies?: Infer<typeof dependenciesSchema>;
}
