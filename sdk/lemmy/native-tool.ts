import { fault, once, type ToolDefinition } from 'toolpack-runtime/plugin';
import { fromJSONSchema } from 'zod';
import { DEFINITION, type LemmyTool } from '../engine/lemmy-tool.js';
import { ToolRuntime, type ToolSettings } from './tool-runtime.js';

/** Makes lemmy's view of the runtime's own tools. Called outside a context, the tools of one maker share a session. */
export function lemmyViews(settings: ToolSettings = {}): (definition: ToolDefinition) => LemmyTool {
  const runtime = new ToolRuntime(settings);
  return (definition) => {
    const { name, description, category, effects, parameters } = definition;
    const schema = once(() => fromJSONSchema(parameters) as unknown as LemmyTool['schema']);
    const tool: LemmyTool = {
      ...{ name, description, category, effects },
      get schema() {
        return schema();
      },
      async execute(args, signal) {
        const executed = await runtime.execute([tool], { id: '', name, arguments: args }, signal);
        if (executed.success) return executed.result;
        throw Object.assign(fault('TOOL_FAILED', executed.error.message), { type: executed.error.type });
      },
    };
    // Not enumerable, so that a copy with an `execute` of its own is not taken for the original.
    return Object.defineProperty(tool, DEFINITION, { value: definition });
  };
}
