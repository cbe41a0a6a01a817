import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { start } from '../support/runtime.js';
import { RECORDED_SETTINGS, toStream } from './recorded.js';
import { user } from './support.js';

const dir = process.env.TOOLPACK_RECORDINGS;
const read = (name) => readFileSync(join(dir, name), 'utf8');

function split(bytes, sizes) {
  const pieces = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}

if (!dir) it.skip('replays the recorded streams in the folder that TOOLPACK_RECORDINGS names', () => {});
else {
  describe.each(Object.entries(JSON.parse(read('expected.json'))))('%s', (file, { protocol, replies }) => {
    it('gives the expected result however its bytes are split', async () => {
      // A socket would join the pieces again, so they come through the fetch option.
      let pieces;
      const fetch = async () => new Response(ReadableStream.from(pieces));
      const provider = { ...RECORDED_SETTINGS[protocol], baseUrl: 'http://127.0.0.1:9', fetch };
      const sdk = await start({
        providers: { recorded: provider },
        tools: { autoExecute: false },
        retry: { maxRetries: 0 },
      });
      const lines = read(file).split('\n').filter(Boolean);
      const random = fc.sample(fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 5 }), { seed: 4, numRuns: 8 });

      for (const { events, text, calls, promptTokens, error } of replies) {
        const bytes = toStream(protocol, lines.splice(0, events));
        for (const sizes of [[bytes.length], [1], ...random]) {
          pieces = split(bytes, sizes);
          const result = await sdk.generate({ messages: [user('Hi')] }).catch((failure) => failure);
          if (error) {
            expect([result.code, result.cause.error.code]).toEqual(['QUOTA_EXCEEDED', error]);
            continue;
          }
          expect(result.content ?? '').toBe(text);
          expect(result.tool_calls?.map(({ name, arguments: args }) => ({ name, arguments: args })) ?? []).toEqual(
            calls,
          );
          expect(result.usage.prompt_tokens).toBe(promptTokens);
        }
      }
      expect(lines).toEqual([]);
    });
  });
}
