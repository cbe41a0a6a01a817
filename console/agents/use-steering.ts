import { useState } from 'preact/hooks';
import type { AgentX } from '../../sdk/agents/portable.js';

/** What has been typed during a turn and has yet to reach it. `steer` rejects only if the message was not taken. */
export function useSteering(
  agentx: AgentX,
  agentId: string,
): [waiting: readonly string[], steer: (text: string) => Promise<void>] {
  const [waiting, setWaiting] = useState<readonly { text: string }[]>([]);

  async function steer(text: string): Promise<void> {
    const own = { text };
    const drop = (): void => setWaiting((all) => all.filter((other) => other !== own));
    let isTaken = false;
    const stopListening = agentx.on('user_message', ({ context, data }) => {
      isTaken ||= context.agentId === agentId && data.content === text;
      if (isTaken) drop();
    });
    setWaiting((all) => [...all, own]);
    try {
      await agentx.sessions.steer(agentId, text);
    } catch (error) {
      if (!isTaken) throw error;
    } finally {
      stopListening();
      drop();
    }
  }
  return [waiting.map(({ text }) => text), steer];
}
