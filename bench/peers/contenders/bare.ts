// The least that the job can be done with: a plain loop on node:http.
import type { IncomingMessage } from 'node:http';
import type { Converse, Setup } from '../job.js';
import { chatLoop } from '../plain-loop.js';

// An import would load fetch as well.
const { Agent, request } = process.getBuiltinModule('node:http');
const PREFIX = 'data: ';

export default (setup: Setup): Converse => {
  const options = { agent: new Agent({ keepAlive: true }), method: 'POST' };
  return chatLoop(setup, async (body, signal, onChunk) => {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(`${setup.url}/v1/chat/completions`, { ...options, signal }, resolve)
        .on('error', reject)
        .end(JSON.stringify(body)),
    );
    let unfinished = '';
    for await (const text of response.setEncoding('utf8')) {
      const frames = `${unfinished}${text}`.split('\n\n');
      unfinished = frames.pop() ?? '';
      for (const frame of frames) if (frame[PREFIX.length] === '{') onChunk(JSON.parse(frame.slice(PREFIX.length)));
    }
  });
};
