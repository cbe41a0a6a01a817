import type {
  ElicitResult,
  ListRootsResult,
  Progress,
  ServerCapabilities,
  Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { Credentials } from './credentials.js';
import type { LaunchContext } from './launch.js';

/** A part of a message as it came. Nothing is checked as a whole, so that one odd item does not cost the others. */
export type Fields = Record<string, unknown>;

/** The answer to a server's question. */
export type Reply = Pick<ElicitResult, 'action' | 'content'>;

/** Whoever waits for a request. */
export interface Caller {
  readonly signal: AbortSignal;
  progress(progress: Progress): void;
  ask(question: Fields): Promise<Reply>;
}

export interface LinkSetup extends Pick<LaunchContext, 'host' | 'processes'> {
  readonly credentials?: Credentials;
  /** Without it, the server is offered no roots. */
  readonly roots?: () => ListRootsResult;
  /** For a question that names no request. Without it, the server is told that it cannot ask. */
  readonly ask?: (question: Fields, withdrawn: AbortSignal) => Promise<Reply>;
  readonly onToolsChanged: () => void;
}

export interface Greeting {
  readonly capabilities: ServerCapabilities;
  readonly instructions?: string;
}

/** One life of a server: a process, or an HTTP session. Each of the two MCP clients stands behind this. */
export interface Link {
  readonly isOpen: boolean;
  open(): Promise<Greeting>;
  /** It has no time limit but the caller's signal. */
  request(method: string, params: Fields, caller: Caller): Promise<Fields>;
  callTool(tool: Tool, args: Fields, caller: Caller): Promise<Fields>;
  announceRoots(): void;
  /** Whether a request was turned away unread because the server has forgotten the session, as after a restart. */
  isSessionLost(error: unknown): Promise<boolean>;
  /** All that is known about a failure. */
  explain(error: unknown): string;
  close(): Promise<void>;
}
