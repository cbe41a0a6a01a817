import type { ToolpackConfig } from '../schemas/config/index.js';
import { STAGE } from '../schemas/hooks.js';
import { BUILT_IN, definePlugin, type Plugin } from '../schemas/plugin.js';
import { Engine, type EngineSetup } from '../sdk/engine/engine.js';
import { terminalApprover } from './approver.js';
import { type ConfigFlags, configFiles } from './config-files.js';
import type { Terminal } from './terminal.js';

/** The flags that every subcommand takes. */
export interface CommonFlags extends ConfigFlags {
  readonly plugin?: readonly string[];
}

const DEFAULTS: ToolpackConfig = {
  plugins: ['instructions'],
  tools: { enabled: true, maxToolRounds: 50 },
  policy: { effects: { write: 'ask', shell: 'ask', undeclared: 'ask' } },
};

/** Starts an engine on the command's config files, gives it to `work`, and stops it whatever happens. */
export async function withEngine<Value>(
  flags: CommonFlags,
  terminal: Terminal,
  { onProblem, ...config }: ToolpackConfig & Pick<EngineSetup, 'onProblem'>,
  work: (engine: Engine) => Promise<Value>,
): Promise<Value> {
  const engine = await Engine.start(
    { ...config, plugins: [...(config.plugins ?? []), ...(flags.plugin ?? [])] },
    {
      ...configFiles({ label: "the command's defaults", dir: process.cwd(), config: DEFAULTS }, flags, terminal),
      label: 'the command line',
      plugins: [terminalPlugin(flags, terminal)],
      onProblem,
    },
  );
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}

function terminalPlugin({ yes }: CommonFlags, terminal: Terminal): Plugin {
  return definePlugin({
    manifest: { ...BUILT_IN, name: 'terminal', description: 'Asks for approval and shows warnings in the terminal' },
    setup(ctx) {
      ctx.tap('approvalAsk', yes ? () => true : terminalApprover(terminal), { stage: STAGE.last });
      ctx.tap('log', ({ level, message }) => {
        if (level === 'error' || level === 'warn') terminal.say(message, level === 'error' ? 'red' : 'yellow');
      });
      ctx.tap('pluginChanged', (change) => {
        if (change.type !== 'failed') terminal.say(`Plugin ${change.name} ${change.type}`, 'dim');
      });
    },
  });
}
