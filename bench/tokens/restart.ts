import type { Provider } from 'toolpack-runtime/plugin';
import { createAgentX, newAgent } from '../agents/support.js';
import type { Place } from './contenders.js';
import { WINDOW } from './model.js';

const MESSAGES = 20_000;
const ANSWER = 'A reply of ordinary length, which explains what was changed and why. '.repeat(12);
const question = (n: number): string => `Question ${n}: what does this part of the program do, and can it be simpler?`;

/** Stores a long conversation, and gives the way to say "hi" to it in a new runtime. */
export async function storeLongConversation({ cwd, baseUrl }: Place): Promise<() => Promise<void>> {
  const options = { cwd, env: {}, dataPath: 'agents.db' };
  const instant: Provider = {
    name: 'instant',
    defaultModel: () => 'instant',
    async stream(_request, reply) {
      reply.text(ANSWER);
      return { finishReason: 'stop' };
    },
  };
  const first = await createAgentX({ ...options, plugins: [instant] });
  const agentId = await newAgent(first);
  for (let n = 0; n < MESSAGES / 2; n++) await first.sessions.send(agentId, question(n));
  await first.dispose();

  return async () => {
    const local = { type: 'openai', baseUrl, model: 'local', contextWindow: WINDOW } as const;
    const agentx = await createAgentX({ ...options, providers: { local }, tools: true });
    await agentx.sessions.send(agentId, 'hi');
    await agentx.dispose();
  };
}
