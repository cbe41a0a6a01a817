// The client that @modelcontextprotocol/conformance starts, with its server's URL as the last argument.
// It plays a person who calls every tool, and who runs `toolpack login` when told to, up to three times.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Toolpack } from 'toolpack-runtime';

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
const { client_id: clientId, client_secret: clientSecret, private_key_pem, signing_algorithm } = JSON.parse(context);
const oauth = { clientId, clientSecret };
if (scenario === 'auth/basic-cimd') oauth.clientMetadataUrl = 'https://conformance-test.local/client-metadata.json';
const suite = { url: process.argv.at(-1), oauth };
writeFileSync('toolpack.config.json', JSON.stringify({ mcpServers: { suite } }));
writeFileSync('browser.mjs', 'await fetch(process.argv[2]);');

if (scenario.startsWith('auth/client-credentials')) {
  const providers = await import('@modelcontextprotocol/sdk/client/auth-extensions.js');
  suite.authProvider = clientSecret
    ? new providers.ClientCredentialsProvider({ clientId, clientSecret })
    : new providers.PrivateKeyJwtProvider({ clientId, privateKey: private_key_pem, algorithm: signing_algorithm });
}

const said = [];
const listener = {
  manifest: { name: 'listener', version: '1.0.0', apiVersion: 1 },
  setup: (ctx) => ctx.tap('log', ({ level, message }) => void (level === 'error' && said.push(message))),
};
const env = { HOME: process.cwd(), PATH: process.env.PATH, BROWSER: `${process.execPath} browser.mjs` };
const approve = () => ({ approved: true, content: {} });
const sdk = await Toolpack.init({ configPath: false, env, mcpServers: { suite }, approve, plugins: [listener] });

for (let logins = 0; ; logins++) {
  // Any run starts a server that has been signed in to meanwhile.
  await sdk.callTool('none');
  for (const name of sdk.plugins.list().flatMap(({ items }) => items.tools ?? [])) {
    const { content, isError } = await sdk.callTool(name, name.endsWith('add_numbers') ? { a: 2, b: 3 } : {});
    if (isError) said.push(content);
  }
  const problems = said.splice(0).join('\n');
  if (!problems) break;
  if (!problems.includes('toolpack login suite') || logins === 3) throw new Error(problems);
  const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
  const { status, stderr } = spawnSync(process.execPath, [cli, 'login', 'suite', '--trust'], { env, encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
}
await sdk.disconnect();
