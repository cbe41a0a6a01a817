import type { Logger, Run, RunOutcome, ToolDefinition } from 'toolpack-runtime/plugin';
import { definePlugin, fault, messageOf, object, onAbort, SDKError, STAGE, text, typed } from 'toolpack-runtime/plugin';
import { readMessages } from '../shared/paging.js';
import type { CreateDriver, Driver, DriverConfig, DriverTool } from '../shared/platform.js';
import type { AgentIds, AgentMessage, UserMessage } from '../shared/records.js';
import type { RpcResults } from '../shared/rpc.js';
import { Translator } from './translator.js';

type Account = Pick<DriverConfig, 'apiKey' | 'provider' | 'model' | 'baseUrl'>;

/** A driver lives as long as its session, and its tools work in whichever run is the current one. */
interface DriverSlot {
  run: Run;
  /** Set while it is still being made, so that a turn which is stopped then leaves no driver behind. */
  driver?: Promise<Driver>;
}

export default definePlugin({
  manifest: {
    name: 'driver',
    version: '1.0.0',
    apiVersion: 1,
    description: "Hands agents' turns to a custom driver",
    requires: { agents: '*', sessions: '*', executor: '*', secrets: '*' },
    configSchema: object(
      { createDriver: typed<CreateDriver>('The createDriver option of createAgentX') },
      {
        apiKey: text('Passed to the driver', { default: '' }),
        provider: text('Passed to the driver'),
        model: text('Passed to the driver'),
        baseUrl: text('Passed to the driver'),
      },
    ),
  },
  setup(ctx, { createDriver, ...account }) {
    if (typeof createDriver !== 'function') throw new TypeError('"createDriver" must be a function.');
    ctx.use('secrets').add(account.apiKey);

    async function make(slot: DriverSlot, agent: AgentIds): Promise<Driver> {
      const driver = await createDriver(await configOf(slot, agent, account, ctx.log));
      await driver.initialize?.();
      return driver;
    }

    async function drive(run: Run, agent: AgentIds): Promise<RunOutcome> {
      const slot = run.session.state<DriverSlot>(
        'driver',
        () => ({ run }),
        ({ driver }) => driver?.then((made) => made.dispose?.()),
      );
      slot.run = run;
      slot.driver ??= make(slot, agent).catch((error: unknown) => {
        slot.driver = undefined;
        throw error;
      });
      const driver = await slot.driver;
      run.signal.throwIfAborted();
      const { turnId = '' } = run.settings;
      const message = (await run.use('agents').messageOf(agent.sessionId, turnId)) as UserMessage;
      const interrupt = async (): Promise<unknown> => driver.interrupt?.();
      const stopListening = onAbort(
        run.signal,
        () => void interrupt().catch((error) => ctx.log.warn(messageOf(error))),
      );
      return new Translator(run).play(driver.receive(message)).finally(stopListening);
    }

    ctx.tap(
      'runStrategy',
      ({ agent }, run) =>
        agent &&
        drive(run, agent).catch((error: unknown) => {
          throw error instanceof SDKError ? error : fault('DRIVER_FAILED', messageOf(error), error);
        }),
      { stage: STAGE.first },
    );
  },
});

async function configOf(slot: DriverSlot, agent: AgentIds, account: Account, log: Logger): Promise<DriverConfig> {
  const { run } = slot;
  const { agentId, imageId, sessionId } = agent;
  const store = run.use('store');
  const [image] = await store.images({ imageId });
  return {
    ...account,
    agentId,
    systemPrompt: run.settings.system,
    mcpServers: run.settings.mcpServers,
    cwd: run.session.workspaceRoot,
    tools: run.tools.map((tool) => toDriverTool(tool, slot)),
    session: { sessionId, getMessages: () => messagesOf(slot.run, agent) },
    resumeSessionId: image?.driverSessionId,
    onSessionIdCaptured: (driverSessionId) =>
      void store
        .updateImage(imageId, (old) => ({ ...old, driverSessionId }))
        .catch((error) => log.error(messageOf(error))),
  };
}

function toDriverTool({ name, description, parameters }: ToolDefinition, slot: DriverSlot): DriverTool {
  const execute: DriverTool['execute'] = async (input) => {
    const perform = async (run: Run): Promise<RunOutcome> => {
      const { content, isError } = await run.use('executor').execute(run, { id: run.id, name, arguments: input });
      if (isError) throw fault('TOOL_FAILED', content);
      return { text: content, finishReason: 'stop' };
    };
    // Quiet, because the driver reports the call itself.
    return (await slot.run.spawn({ purpose: slot.run.purpose, entries: [], quiet: true, perform })).text;
  };
  return { name, description, parameters, execute };
}

async function messagesOf(run: Run, { imageId, containerId }: AgentIds): Promise<AgentMessage[]> {
  const connection = run.use('agents').connect({ containers: [containerId] }, () => {});
  return readMessages(
    (offset) => connection.call('image.messages', { imageId, offset }) as Promise<RpcResults['image.messages']>,
  );
}
