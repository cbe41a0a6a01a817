import {
  auth,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from '@modelcontextprotocol/sdk/client/auth.js';
import type { OAuthClientInformationMixed } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import { type McpServerConfig, within } from 'toolpack-runtime/plugin';
import { MCP_IDENTITY } from '../../plugins/mcp/shared/identity.js';
import { launchOf, type RemoteLaunch } from '../../plugins/mcp/shared/launch.js';
import { expiryOf, TokenFile } from '../../plugins/mcp/shared/token-file.js';
import { fillValue, type Surroundings } from '../../plugins/mcp/shared/variables.js';
import { listenForRedirect } from './redirect.js';

const REQUEST_MS = 30_000;
const PATIENCE_MINUTES = 10;

const fetchFn: FetchLike = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });

/** OAuth's authorization code flow with PKCE. `show` takes the person to a page. Resolves to the file with the tokens. */
export async function signIn(
  server: McpServerConfig,
  surroundings: Surroundings,
  show: (page: URL) => void,
): Promise<string> {
  const launch = launchOf(server, surroundings) as RemoteLaunch;
  const oauth = typeof server.oauth === 'object' ? server.oauth : {};
  const fill = (value?: string): string | undefined => value && fillValue(value, surroundings);
  const file = new TokenFile(launch.url, surroundings.host);

  const { resourceMetadataUrl, scope, status } = await challengeOf(launch);
  const found = await discoverOAuthServerInfo(launch.url, { resourceMetadataUrl, fetchFn });
  const {
    authorizationServerUrl: authorizationServer,
    authorizationServerMetadata: metadata,
    resourceMetadata,
  } = found;
  if (status !== 401 && !metadata) throw new Error(`It asks for no sign-in, and answers with HTTP ${status}.`);
  const clientId = fill(oauth.clientId);
  if (!clientId && !oauth.clientMetadataUrl && metadata && !metadata.registration_endpoint)
    throw new Error(
      'It registers no clients by itself. Register one there, and give it as "oauth": { "clientId": "..." }.',
    );
  const wanted = [oauth.scopes ?? scope ?? resourceMetadata?.scopes_supported ?? [], (await file.read())?.scopes ?? []];
  const scopes = [...new Set(wanted.flat().flatMap((words) => words.split(' ')))].filter(Boolean);

  const fixedUri = oauth.callbackPort ? `http://localhost:${oauth.callbackPort}/callback` : undefined;
  const redirect = await listenForRedirect(fill(oauth.redirectUri) ?? fixedUri);
  let client: OAuthClientInformationMixed | undefined = clientId
    ? { client_id: clientId, client_secret: fill(oauth.clientSecret) }
    : undefined;
  let verifier = '';
  const provider: OAuthClientProvider = {
    redirectUrl: redirect.uri,
    clientMetadataUrl: oauth.clientMetadataUrl,
    clientMetadata: {
      client_name: MCP_IDENTITY.name,
      redirect_uris: [redirect.uri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: authMethodAmong(metadata?.token_endpoint_auth_methods_supported),
      ...{ application_type: 'native' },
    },
    discoveryState: () => found,
    state: () => redirect.state,
    clientInformation: () => client,
    saveClientInformation(registered) {
      client = registered;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    redirectToAuthorization(page) {
      // The server chooses this address, and the system would open a file or start a program for another kind.
      if (!/^https?:$/.test(page.protocol)) throw new Error(`Its sign-in page is no web page: ${page.protocol}`);
      show(page);
    },
    tokens: () => undefined,
    async saveTokens(tokens) {
      const kept = { authorizationServer, metadata, resource: resourceMetadata?.resource, scopes, tokens };
      const own = { version: 1, url: launch.url.href, client: client as OAuthClientInformationMixed } as const;
      await file.update(async () => ({ ...own, ...kept, expiresAt: expiryOf(tokens) }));
    },
  };

  try {
    const options = { serverUrl: launch.url, resourceMetadataUrl, scope: scopes.join(' '), fetchFn };
    await auth(provider, options);
    const tooLate = (): Error => new Error(`The browser did not come back in ${PATIENCE_MINUTES} minutes.`);
    const answer = await within(PATIENCE_MINUTES * 60_000, redirect.answer, tooLate);
    await auth(provider, { ...options, authorizationCode: codeIn(answer, metadata) });
    return file.path;
  } finally {
    redirect.close();
  }
}

/** What the server says to a request without a token. */
async function challengeOf({
  url,
  headers,
  isSse,
}: RemoteLaunch): Promise<ReturnType<typeof extractWWWAuthenticateParams> & { status: number }> {
  const send = async (init: RequestInit): Promise<Response> => {
    const types = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
    const response = await fetchFn(url, { ...init, headers: { ...headers, ...types }, redirect: 'manual' });
    await response.body?.cancel();
    return response;
  };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'tools/list' });
  const posted = isSse ? undefined : await send({ method: 'POST', body });
  const response = posted && posted.status !== 404 && posted.status !== 405 ? posted : await send({ method: 'GET' });
  return { ...extractWWWAuthenticateParams(response), status: response.status };
}

/** A program on a person's machine can keep no secret, so it asks for none where the server allows that. */
function authMethodAmong(supported: readonly string[] = ['none']): string | undefined {
  return ['none', 'client_secret_basic', 'client_secret_post'].find((method) => supported.includes(method));
}

function codeIn(answer: URLSearchParams, metadata: Readonly<Record<string, unknown>> | undefined): string {
  const { code, iss, error = 'no code', error_description: why } = Object.fromEntries(answer);
  // RFC 9207: a code from another authorization server must not be handed to this one.
  const isChecked = metadata && (iss !== undefined || metadata.authorization_response_iss_parameter_supported === true);
  if (isChecked && iss !== metadata.issuer) throw new Error(`The answer did not come from ${metadata.issuer}.`);
  if (!code) throw new Error(`The server refused: ${[error, why].filter(Boolean).join(', ')}.`);
  return code;
}
