import type { Host, Plugin, PluginContext, ToolContext, ToolDefinition, ToolOutput } from 'toolpack-runtime/plugin';
import { messageOf, untilAborted, within } from 'toolpack-runtime/plugin';
import type { IsolatedPack } from '../../kernel/loading/plugin-loader.js';
import { refuseNewConfigs } from '../../plugins/safety/sandbox/sweep.js';
import { catalogue } from '../built-ins/index.js';
import { hosted } from '../engine/hosted.js';
import { Grants } from './grants.js';
import { launch } from './launch.js';
import type { PackProcess } from './pack-process.js';
import type { Answer, PackCode } from './protocol.js';

const START_MS = 20_000;
const CLEAN_UP_MS = 2000;

/** The plugin that stands in for a pack in the host. It knows the pack only from what its process says. */
export async function isolate(pack: IsolatedPack, host: Host): Promise<Plugin<object>> {
  const { use, dir, local } = pack;
  const grants = new Grants(pack, host);
  const code: PackCode = local
    ? { file: local.file, built: await local.build(hosted ?? {}, await grants.importCheck()) }
    : { use, dir };

  const first = await launch(grants);
  const manifest = await starting(first, async () => {
    const said = await first.ask('load', code);
    // It would get that plugin's settings, and so perhaps a key.
    if (Object.hasOwn(catalogue, said.name)) throw new Error(`It calls itself "${said.name}", like a built-in plugin.`);
    return said;
  });
  // The set-up takes this process over, unless it needs one that can write, or never comes.
  let spare = grants.effects.includes('write') ? undefined : first;
  const discard = setTimeout(() => void first.end(), spare ? START_MS : 0).unref();
  const loaded = async (ctx: PluginContext): Promise<PackProcess> => {
    const taken = spare?.ending ? undefined : spare;
    spare = undefined;
    if (taken) clearTimeout(discard);
    const started = taken ?? (await launch(grants, ctx.use('kernel')));
    started.logTo((level, message) => ctx.log[level](message));
    if (!taken) await starting(started, () => started.ask('load', code));
    return started;
  };

  return {
    manifest: { ...manifest, apiVersion: 1, kind: 'tools' },
    async setup(ctx, config) {
      const keeper = new Keeper(async () => {
        const started = await loaded(ctx);
        return {
          process: started,
          tools: await starting(started, () => started.ask('setUp', { name: ctx.name, config })),
        };
      });
      ctx.defer(() => keeper.close());
      for (const tool of (await keeper.current()).tools) ctx.add('tools', standIn(tool, keeper, grants));
      if (grants.canWriteConfig) ctx.tap('configRead', refuseNewConfigs(ctx.use('kernel')));
    },
  };
}

/** Ends the process if a step of its start fails or hangs. */
function starting<Value>(process: PackProcess, step: () => Promise<Value>): Promise<Value> {
  return within(START_MS, step()).catch((error: unknown) => process.end().then(() => Promise.reject(error)));
}

interface Running {
  readonly process: PackProcess;
  readonly tools: Answer<'setUp'>;
}

/** Has a process ready for each call: the same one for as long as it lives. */
class Keeper {
  #running?: Promise<Running>;
  #isClosed = false;

  constructor(private readonly start: () => Promise<Running>) {}

  async current(): Promise<Running> {
    const known = this.#running;
    const running = await known?.catch(() => undefined);
    await running?.process.verdict;
    if (running && !running.process.ending) return running;
    if (this.#isClosed) throw new Error('The pack has been unloaded.');
    // Calls that have waited together share the next one.
    if (this.#running === known) this.#running = this.start();
    return this.#running as Promise<Running>;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const process = (await this.#running?.catch(() => undefined))?.process;
    if (!process || process.ending) return process?.closed;
    await within(CLEAN_UP_MS, process.ask('dispose', null)).finally(() => process.end());
  }
}

function standIn(tool: Answer<'setUp'>[number], keeper: Keeper, grants: Grants): ToolDefinition {
  const { name, effects = [], timeoutMs } = tool;
  return {
    ...tool,
    effects: [...new Set([...effects, ...grants.effects])],
    // The time limit is what ends an endless loop, so a pack cannot go without.
    timeoutMs: timeoutMs || undefined,
    parse: (args) => args,
    async execute(args, { callId, workspaceRoot, maxChars, signal }: ToolContext): Promise<ToolOutput> {
      const { process } = await untilAborted(keeper.current(), signal);
      const answer = await process
        .ask('execute', { name, args, callId, workspaceRoot, maxChars }, signal)
        .catch((error: Error) => {
          throw Object.assign(error, { message: messageOf(error) + adviceOn(error, process) });
        });
      return { type: 'tool_output', ...answer } as ToolOutput;
    },
  } as ToolDefinition;
}

/** From inside, what is not granted simply seems not to exist. */
function adviceOn({ message }: Error, process: PackProcess): string {
  const hosts = process.takeRefusedHosts();
  if (hosts.length > 0) return `\nThe pack is isolated, and "hosts" does not grant ${hosts.join(', ')}.`;
  const mayBeBlocked = /\b(ENOENT|EROFS|EACCES|EPERM|EAI_AGAIN|ECONNREFUSED|fetch failed)\b/.test(message);
  return mayBeBlocked ? '\nThe pack is isolated: it has only the files and hosts that the user has granted.' : '';
}
