import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Toolpack, type ToolpackInitConfig } from 'toolpack-runtime';

/**
 * The share of requests whose tool is among the first five that `tool.search` finds. `folder` holds `tools.json`,
 * descriptions by name, and `queries.jsonl`, a `{ query, tool }` a line. `embedder` is a provider's settings.
 */
export async function recallAtFive(
  folder: string,
  embedder?: NonNullable<ToolpackInitConfig['providers']>[string],
): Promise<number> {
  const descriptions: Record<string, string> = JSON.parse(await readFile(join(folder, 'tools.json'), 'utf8'));
  const lines = (await readFile(join(folder, 'queries.jsonl'), 'utf8')).trim().split('\n');
  const sdk = await Toolpack.init({
    configPath: false,
    providers: embedder && { embedder },
    tools: { toolSearch: { enabled: true, embedding: embedder && {} } },
    plugins: [
      {
        manifest: { name: 'sample', version: '1.0.0', apiVersion: 1 },
        setup: (ctx: import('toolpack-runtime').PluginContext) =>
          ctx.tap('log', ({ message }) => console.error(message)),
      },
    ],
  });
  const registry = sdk.getClient().getToolRegistry();
  for (const [name, description] of Object.entries(descriptions))
    registry.register({ name, description, parameters: {}, execute: () => '' });

  let hits = 0;
  for (const { query, tool } of lines.map((line) => JSON.parse(line))) {
    const { tools } = JSON.parse((await sdk.callTool('tool.search', { query })).content);
    if (tools.some(({ name }: { name: string }) => name === tool)) hits++;
  }
  await sdk.disconnect();
  return hits / lines.length;
}
