// An agent that writes a tool, loads it, and calls it in the same run. What it writes runs in a sandbox, with no
// files, no network and no keys.
//   const answer = await solveWithOwnTool('How many vowels has "onomatopoeia"?', { provider: 'openai' });
import { Toolpack, type ToolpackInitConfig } from 'toolpack-runtime';

export async function solveWithOwnTool(task: string, config: ToolpackInitConfig): Promise<string | null> {
  const sdk = await Toolpack.init({
    ...config,
    plugins: [...(config.plugins ?? []), 'fs-tools', { use: 'plugin-tools', config: { isolate: true } }],
    systemPrompt:
      'Do not work answers out in your head. Write a tool to a .ts file, load it with plugin.load, and call it.',
    tools: { maxToolRounds: 10 },
  });
  try {
    return (await sdk.generate(task)).content;
  } finally {
    await sdk.disconnect();
  }
}
