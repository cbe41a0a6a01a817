// The client that @modelcontextprotocol/conformance starts, with its server's URL as the last argument.
import { Toolpack } from '../../sdk/index.js';

const sdk = await Toolpack.init({ configPath: false, env: {}, mcpServers: { suite: { url: process.argv.at(-1) } } });
if (process.env.MCP_CONFORMANCE_SCENARIO === 'tools_call') {
  const { content, isError } = await sdk.callTool('mcp.suite.add_numbers', { a: 2, b: 3 });
  if (isError || !content.includes('5')) throw new Error(content);
}
await sdk.disconnect();
