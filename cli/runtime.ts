import { definePlugin, lineageOf, merge, type Plugin, type Run, STAGE } from 'toolpack-runtime/plugin';
import type { ToolpackConfig } from '../sdk/engine/config.js';
import { Engine, type EngineSetup } from '../sdk/engine/engine.js';
import { environmentLayer, type Layer } from '../sdk/engine/layers.js';
import { leavesSandbox, terminalApprover } from './approver.js';
import { type ConfigFlags, configFiles } from './config-files.js';
import { catchStrays } from './strays.js';
import type { Terminal } from './terminal.js';

/** The flags that every subcommand takes. */
export interface CommonFlags extends ConfigFlags {
  readonly plugin?: readonly string[];
  readonly sandbox?: boolean;
  readonly acceptEdits?: boolean;
}

const DEFAULTS: ToolpackConfig = {
  plugins: ['instructions', 'results'],
  tools: { enabled: true, maxToolRounds: 50 },
  policy: { effects: { write: 'ask', shell: 'ask', undeclared: 'ask', sandboxed: 'allow' } },
};

/** What `run` and `chat` add, where a model works in a person's project. */
export const CODING_DEFAULTS: ToolpackConfig = {
  plugins: ['coding-prompt', 'checkpoints'],
  tools: { show: 'core', carefulEdits: true, undeclaredInOrder: true, commandTimeoutMs: 600_000 },
  // Told the absolute path, a model repeats it in every call, and sometimes wrongly.
  baseContext: { includeToolCategories: false, includeWorkingDirectory: false },
  database: { format: 'table' },
  security: { localhost: 'ask' },
};

interface CommandConfig extends ToolpackConfig, Pick<EngineSetup, 'onProblem'> {
  /** The subcommand's own defaults, weakest first. Any config file overrides them. */
  readonly defaults?: readonly ToolpackConfig[];
  /** The subcommand's own plugins. */
  readonly own?: readonly Plugin[];
  /** Hears of the sources of the settings, weakest first, whenever they have been read. */
  readonly onLayers?: (layers: readonly Layer[]) => void;
}

/** Starts an engine on the command's config files, gives it to `work`, and stops it whatever happens. */
export async function withEngine<Value>(
  flags: CommonFlags,
  terminal: Terminal,
  { onProblem, defaults = [], own = [], onLayers, ...config }: CommandConfig,
  work: (engine: Engine) => Promise<Value>,
): Promise<Value> {
  const weakest = defaults.reduce(
    (all, more) => merge(all, { ...more, plugins: [...(all.plugins ?? []), ...(more.plugins ?? [])] }),
    DEFAULTS,
  );
  const [dir, label] = [process.cwd(), 'the command line'];
  const strongest = { ...config, plugins: [...(config.plugins ?? []), ...(flags.plugin ?? [])] };
  if (flags.sandbox) strongest.security = { ...config.security, sandbox: true };
  if (flags.acceptEdits) strongest.policy = { acceptEdits: true };
  const files = configFiles({ label: "the command's defaults", dir, config: weakest }, flags, terminal);
  const strays = catchStrays(terminal);
  const engine = await Engine.start(strongest, {
    ...files,
    async readLayers(reader) {
      const layers = await files.readLayers(reader);
      onLayers?.([...layers, environmentLayer({ cwd: dir, env: process.env }), { label, dir, config: strongest }]);
      return layers;
    },
    label,
    plugins: [terminalPlugin(flags, terminal), strays.plugin, ...own],
    runAs: strays.runAs,
    onProblem,
  });
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}

function terminalPlugin({ yes }: CommonFlags, terminal: Terminal): Plugin {
  return definePlugin({
    manifest: {
      name: 'terminal',
      version: '1.0.0',
      apiVersion: 1,
      description: 'Asks for approval and shows warnings in the terminal',
    },
    setup(ctx) {
      const ask = terminalApprover(terminal);
      const isAgents = (run: Run): boolean => lineageOf(run).some(({ settings }) => settings.agent);
      // An agent's questions go on to its clients.
      ctx.tap(
        'approvalAsk',
        (request, run) =>
          (yes && !leavesSandbox(request.kind === 'tool' && request.name)) ||
          (isAgents(run) ? undefined : ask(request, run)),
        {
          stage: STAGE.last,
        },
      );
      ctx.tap('log', ({ level, message }) => {
        if (level === 'error' || level === 'warn') terminal.say(message, level === 'error' ? 'red' : 'yellow');
      });
      ctx.tap('pluginChanged', (change) => {
        if (change.type !== 'failed') terminal.say(`Plugin ${change.name} ${change.type}`, 'dim');
      });
    },
  });
}
