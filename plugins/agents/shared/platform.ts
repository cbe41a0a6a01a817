import type { Awaitable, JsonSchema } from 'toolpack-runtime/plugin';
import type { AgentEvent } from './events.js';
import type { AgentMessage, ImageRecord, UserMessage } from './records.js';

export interface DriverTool {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  /** Goes through the executor and its policy. Rejects if the call fails. */
  execute(input: Record<string, unknown>): Promise<string>;
}

export interface DriverConfig {
  readonly agentId: string;
  readonly apiKey: string;
  readonly provider?: string;
  readonly model?: string;
  readonly baseUrl?: string;
  readonly systemPrompt?: string;
  readonly mcpServers?: ImageRecord['mcpServers'];
  readonly cwd: string;
  readonly tools: readonly DriverTool[];
  readonly session: { readonly sessionId: string; getMessages(): Promise<AgentMessage[]> };
  /** What the driver last gave to `onSessionIdCaptured`. */
  readonly resumeSessionId?: string;
  onSessionIdCaptured(sessionId: string): void;
}

/** A stream event, such as `text_delta`. */
export interface DriverEvent {
  readonly type: string;
  readonly timestamp?: number;
  readonly data: unknown;
}

/** Answers an agent's messages in place of the providers and the tool loop. */
export interface Driver {
  readonly name?: string;
  readonly sessionId?: string | null;
  readonly state?: string;
  initialize?(): Awaitable<void>;
  receive(message: UserMessage): AsyncIterable<DriverEvent>;
  interrupt?(): unknown;
  dispose?(): unknown;
}

export type CreateDriver = (config: DriverConfig) => Awaitable<Driver>;

interface Times {
  readonly createdAt: number;
  readonly updatedAt: number;
}

/** Storage of your own. It must give back whole what it was given, with any fields beyond those declared. */
export interface AgentXPlatform {
  readonly containerRepository: {
    saveContainer(record: { readonly containerId: string } & Times): Promise<unknown>;
    findAllContainers(): Promise<readonly { readonly containerId: string }[]>;
  };
  readonly imageRepository: {
    saveImage(record: ImageRecord): Promise<unknown>;
    findAllImages(): Promise<readonly ImageRecord[]>;
    deleteImage(imageId: string): Promise<unknown>;
  };
  readonly sessionRepository: {
    saveSession(record: Pick<ImageRecord, 'sessionId' | 'imageId' | 'containerId'> & Times): Promise<unknown>;
    deleteSession(sessionId: string): Promise<unknown>;
    addMessage(sessionId: string, message: AgentMessage): Promise<unknown>;
    getMessages(sessionId: string): Promise<readonly AgentMessage[]>;
  };
  /** Gets every event. */
  readonly eventBus?: { emit(event: AgentEvent): void };
  /** Gives agents a `bash` tool. */
  readonly bashProvider?: {
    execute(
      command: string,
      options: { readonly cwd: string; readonly timeout?: number },
    ): Promise<{ readonly stdout: string; readonly stderr: string; readonly exitCode: number }>;
  };
}
