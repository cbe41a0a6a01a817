import { resolve } from 'node:path';
import type { Host, RunSettings, Session, ToolDefinition } from 'toolpack-runtime/plugin';
import { fault, flag, integer, MAX_TIMER_MS, once, oncePer, options, text, typed } from 'toolpack-runtime/plugin';
import { describeProblems } from '../../kit/problems.js';
import { compileSchema } from '../../kit/validation.js';
import { Engine } from '../engine/engine.js';
import { fromLemmyTool, type LemmyTool } from '../engine/lemmy-tool.js';
import { readEnvironment, strictest } from './environment.js';
import { withModelView } from './messages.js';
import type { ExecuteToolResult, Security, ToolCall } from './types.js';

export interface ToolSettings {
  /** The folder that file tools stay in. The default is `LEMMY_TOOLS_FILESYSTEM_ROOT`, or the working directory. */
  workspaceRoot?: string;
  /** The time limit of every call, in milliseconds. */
  timeout?: number;
  security?: Security;
  /** Stands in for the process's environment. Under `ask`, commands get that of the client's `runtime.env`. */
  env?: Host['env'];
}

export const toolSettings = {
  workspaceRoot: text(''),
  timeout: integer('In milliseconds', { minimum: 1, maximum: MAX_TIMER_MS }),
  security: options({ allowShell: flag(''), allowNetwork: flag(''), allowFileWrite: flag('') }),
  env: typed<Host['env']>("Stands in for the process's environment"),
};

const definitionOf = oncePer(fromLemmyTool);
const validator = once(() => compileSchema(options(toolSettings)));

/** The session and the settings that a context's tools run with, whichever engine runs them. */
export class ToolRuntime {
  readonly #engine = once(() => Engine.start({ configPath: false, env: this.settings.env }));
  /** By workspace root, which `addToContext` may change after the first call. */
  readonly #sessions = new Map<string, Session>();

  constructor(public settings: ToolSettings) {}

  get workspaceRoot(): string {
    return resolve(this.settings.workspaceRoot ?? readEnvironment(this.settings.env).root ?? '.');
  }

  sessionOn({ kernel }: Engine): Session {
    const { workspaceRoot } = this;
    const session = this.#sessions.get(workspaceRoot) ?? kernel.use('runs').openSession({ workspaceRoot });
    this.#sessions.set(workspaceRoot, session);
    return session;
  }

  /** `further` holds switches from elsewhere, which can only take more away. */
  async runSettings(tools: readonly LemmyTool[], further?: Security): Promise<RunSettings> {
    // A misspelt switch would otherwise be taken for on.
    const problems = describeProblems((await validator())(this.settings));
    if (problems) throw fault('CONFIG_INVALID', `The context's settings: ${problems}`);
    const environment = readEnvironment(this.settings.env);
    const { timeout: timeoutMs = environment.timeout, security } = this.settings;
    const runTools: ToolDefinition[] = [];
    for (const tool of tools) {
      const definition = definitionOf(tool);
      runTools.push(timeoutMs === undefined || tool.name === 'Task' ? definition : { ...definition, timeoutMs });
    }
    return { runTools, security: strictest(environment.security, security, further) };
  }

  async execute(
    tools: readonly LemmyTool[],
    { id: toolCallId, name, arguments: args }: ToolCall,
    signal?: AbortSignal,
  ): Promise<ExecuteToolResult> {
    const engine = await this.#engine();
    const settings = await this.runSettings(tools);
    const { isError, failure, content, images, value } = await engine.callTool(
      name,
      args,
      { signal, settings },
      this.sessionOn(engine),
    );
    if (!isError) return withModelView({ success: true, toolCallId, result: value }, { content, images });
    const isMcp = failure === 'failed' && tools.some((tool) => tool.name === name && tool.category === 'mcp');
    const type = failure === 'invalid_arguments' ? 'invalid_args' : isMcp ? 'mcp_error' : 'execution_failed';
    return { success: false, toolCallId, error: { type, message: content, toolName: name } };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => session.close()));
  }
}
