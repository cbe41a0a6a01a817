import { isRecord, oncePer, type PluginContext, STAGE, type ToolSpec } from 'toolpack-runtime/plugin';
import { portableSchema } from './tool-schema.js';

const LONGEST_STEM = 58;

interface Renamed {
  readonly tool: ToolSpec;
  /** By the name that the model is shown. */
  readonly ownNames: ReadonlyMap<string, string>;
}

/**
 * An API refuses a whole request for one parameter whose name it does not allow, such as an MCP tool's `filter[name]`.
 * So the provider's models are shown another name, and their calls get the tool's own back.
 */
export function tapParameterNames(ctx: PluginContext, provider: string, allowed: RegExp): void {
  const renamed = oncePer((tool: ToolSpec) => rename(tool, allowed));
  ctx.tap(
    'modelRequest',
    (request, run) => {
      if (request.provider !== provider || !request.tools.some(renamed)) return undefined;
      // The call of a caller's own tool does not pass `toolInput`.
      const isOurs = ({ name }: ToolSpec): boolean => run.tools.some((tool) => tool.name === name);
      return { ...request, tools: request.tools.map((tool) => (isOurs(tool) && renamed(tool)?.tool) || tool) };
    },
    { stage: STAGE.last },
  );
  ctx.tap(
    'toolInput',
    (call, run) => {
      const tool = run.tools.find(({ name }) => name === call.name);
      const ownNames = tool && renamed(tool)?.ownNames;
      return ownNames && { ...call, arguments: withKeys(call.arguments, ownNames) };
    },
    { stage: STAGE.first },
  );
}

function rename(tool: ToolSpec, allowed: RegExp): Renamed | undefined {
  const schema = portableSchema(tool.parameters);
  const { properties, required } = schema;
  if (!isRecord(properties)) return undefined;
  const ownNames = new Map<string, string>();
  for (const name of Object.keys(properties).filter((key) => !allowed.test(key))) {
    const stem = name
      .replace(/\W/g, '_')
      .replace(/^(?=\d|$)/, '_')
      .slice(0, LONGEST_STEM);
    let shown = stem;
    for (let count = 2; Object.hasOwn(properties, shown) || ownNames.has(shown); count++) shown = `${stem}_${count}`;
    ownNames.set(shown, name);
  }
  if (ownNames.size === 0) return undefined;
  const shownNames = new Map([...ownNames].map(([shown, own]) => [own, shown]));
  const parameters = {
    ...schema,
    properties: withKeys(properties, shownNames),
    ...(Array.isArray(required) && { required: required.map((name) => shownNames.get(name) ?? name) }),
  };
  return { tool: { ...tool, parameters }, ownNames };
}

const withKeys = (fields: Record<string, unknown>, names: ReadonlyMap<string, string>): Record<string, unknown> =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [names.get(key) ?? key, value]));
