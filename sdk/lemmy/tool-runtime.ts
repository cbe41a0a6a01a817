import { resolve } from 'node:path';
import type { RunSettings, Session } from '../../schemas/run.js';
import type { Host } from '../../schemas/services.js';
import { once, oncePer } from '../../schemas/support/values.js';
import type { ToolDefinition } from '../../schemas/tools.js';
import { Engine } from '../engine/engine.js';
import { fromLemmyTool, type LemmyTool } from '../engine/zod-tool.js';
import { readEnvironment, strictest } from './environment.js';
import type { ExecuteToolResult, Security, ToolCall } from './types.js';

export interface ToolSettings {
  /** The folder that file tools stay in. The default is `LEMMY_TOOLS_FILESYSTEM_ROOT`, or the working directory. */
  workspaceRoot?: string;
  /** The time limit of every call, in milliseconds. */
  timeout?: number;
  security?: Security;
  /** Stands in for the process's environment. */
  env?: Host['env'];
}

const definitionOf = oncePer(fromLemmyTool);

/** The session and the settings that a context's tools run with, whichever engine runs them. */
export class ToolRuntime {
  readonly #engine = once(() => Engine.start({ configPath: false, env: this.settings.env }));
  #session?: Session;

  constructor(public settings: ToolSettings) {}

  get workspaceRoot(): string {
    return resolve(this.settings.workspaceRoot ?? readEnvironment(this.settings.env).root ?? '.');
  }

  sessionOn({ kernel }: Engine): Session {
    this.#session ??= kernel.use('runs').openSession({ workspaceRoot: this.workspaceRoot });
    return this.#session;
  }

  async runSettings(tools: readonly LemmyTool[]): Promise<RunSettings> {
    const environment = readEnvironment(this.settings.env);
    const { timeout: timeoutMs = environment.timeout, security } = this.settings;
    const runTools: ToolDefinition[] = [];
    for (const tool of tools) {
      const definition = await definitionOf(tool);
      runTools.push(timeoutMs === undefined || tool.name === 'Task' ? definition : { ...definition, timeoutMs });
    }
    return { runTools, security: strictest(environment.security, security) };
  }

  async execute(
    tools: readonly LemmyTool[],
    { id: toolCallId, name, arguments: args }: ToolCall,
    signal?: AbortSignal,
  ): Promise<ExecuteToolResult> {
    const engine = await this.#engine();
    const options = { signal, settings: await this.runSettings(tools) };
    const { isError, failure, content, value } = await engine.callTool(name, args, options, this.sessionOn(engine));
    if (!isError) return { success: true, toolCallId, result: value };
    const isMcp = failure === 'failed' && tools.some((tool) => tool.name === name && tool.category === 'mcp');
    const type = failure === 'invalid_arguments' ? 'invalid_args' : isMcp ? 'mcp_error' : 'execution_failed';
    return { success: false, toolCallId, error: { type, message: content, toolName: name } };
  }

  async close(): Promise<void> {
    await this.#session?.close();
  }
}
