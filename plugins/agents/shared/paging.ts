import type { AgentMessage } from './records.js';
import type { RpcResults } from './rpc.js';

/** All the pages of `image.messages`. */
export async function readMessages(
  readPage: (offset: number) => Promise<RpcResults['image.messages']>,
): Promise<AgentMessage[]> {
  const pages: AgentMessage[][] = [];
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const { messages, next } = await readPage(offset);
    pages.push(messages);
    offset = next;
  }
  return pages.flat();
}
