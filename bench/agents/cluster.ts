// The figures of docs/cluster.md. Usage: npm run bench:cluster -- TEMPORAL_ADDRESS POSTGRES_URL
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { AgentX } from 'toolpack-runtime/agents';
import { createAgentX, inFolder, median, modelServer, type Node, newAgent, startNode, timed } from './support.js';

const [temporalAddress, postgresUrl] = process.argv.slice(2);
if (!postgresUrl)
  throw new Error('Give the address of a Temporal server and the URL of a scratch PostgreSQL database.');

const SESSIONS = 50;
const TURNS_EACH = 20;

let beforeReply = (): unknown => undefined;
const model = await modelServer(async (say) => {
  await beforeReply();
  for (let index = 0; index < 20; index++) say('word ');
});

async function measure(agentx: AgentX): Promise<object> {
  const agents = await Promise.all(Array.from({ length: SESSIONS }, () => newAgent(agentx)));
  const converse = async (agentId: string): Promise<void> => {
    for (let turn = 0; turn < TURNS_EACH; turn++) await agentx.sessions.send(agentId, 'Speak');
  };
  const ms = await timed(() => Promise.all(agents.map(converse)));
  const times: number[] = [];
  // With a pause, as between a person's messages.
  for (const agentId of agents)
    times.push(await setTimeout(100).then(() => timed(() => agentx.sessions.send(agentId, 'Speak'))));
  return { medianTurnMs: Math.round(median(times)), turnsPerSecond: Math.round((SESSIONS * TURNS_EACH * 1000) / ms) };
}

/** The seconds from a signal to the one busy worker until its turn has ended on another. */
async function takeover(agentx: AgentX, start: () => Promise<Node>, signal: NodeJS.Signals): Promise<number> {
  const busy = await start();
  const asked = new Promise<void>((resolve) => {
    beforeReply = () => new Promise(() => resolve());
  });
  const sent = agentx.sessions.send(await newAgent(agentx), 'Speak');
  await asked;
  beforeReply = () => undefined;
  const other = await start();
  busy.child.kill(signal);
  const ms = await timed(() => sent);
  await Promise.all([busy.stop(), other.stop()]);
  return Math.round(ms / 100) / 10;
}

await inFolder(async (folder) => {
  const providers = { model: model.provider };
  const single = await startNode('serve', folder, { providers });
  const alone = await createAgentX({ serverUrl: single.serverUrl });
  console.log('One server on SQLite:', await measure(alone));
  await alone.dispose();
  await single.stop();

  const config = { providers, cluster: { temporalAddress, postgresUrl, taskQueue: randomUUID() } };
  const worker = (): Promise<Node> => startNode('worker', folder, config);
  const gateway = await startNode('serve', folder, config);
  const agentx = await createAgentX({ serverUrl: gateway.serverUrl });
  console.log('Takeover from a killed worker, in s:', await takeover(agentx, worker, 'SIGKILL'));
  console.log('Takeover from a frozen worker, in s:', await takeover(agentx, worker, 'SIGSTOP'));
  const workers = [await worker(), await worker()];
  console.log('A gateway and two workers:', await measure(agentx));
  await agentx.dispose();
  await Promise.all([gateway, ...workers].map((node) => node.stop()));
});
model.close();
