import { hash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serve } from '../network/server.js';
import { answerWith } from './servers.js';

/**
 * An MCP server behind an authorization server, each on a port of its own. As strict ones do, it takes a refresh token
 * once, and ends the sign-in if that comes again. A test changes how it behaves through `state`.
 */
export async function protectedServer(handlerOptions = {}) {
  const state = { lifetime: 3600, refreshes: 0, access: new Map(), refresh: new Map(), answer: {}, metadata: {} };
  const clients = new Map();
  const codes = new Map();
  const refuse = (response, status, error) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));

  function issue(scope) {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    state.access.set(access_token, scope);
    state.refresh.set(refresh_token, scope);
    return { access_token, refresh_token, token_type: 'Bearer', expires_in: state.lifetime };
  }

  const issuer = await serve({
    '/.well-known/oauth-authorization-server': () => ({
      issuer: issuer.url,
      authorization_endpoint: `${issuer.url}/authorize`,
      token_endpoint: `${issuer.url}/token`,
      registration_endpoint: `${issuer.url}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
      ...state.metadata,
    }),
    '/register': ({ body }) => {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      clients.set(client.client_id, client);
      return client;
    },
    '/authorize': ({ query }, response) => {
      if (!clients.get(query.client_id)?.redirect_uris.includes(query.redirect_uri))
        return refuse(response, 400, 'invalid_client');
      const code = randomUUID();
      codes.set(code, query);
      const answer = new URLSearchParams({ code, state: query.state, iss: issuer.url, ...state.answer });
      return response.writeHead(302, { location: `${query.redirect_uri}?${answer}` }).end();
    },
    async '/token'({ body }, response) {
      const form = Object.fromEntries(new URLSearchParams(body));
      if (state.isDown) return refuse(response, 503, 'temporarily_unavailable');
      if (form.resource !== url) return refuse(response, 400, 'invalid_target');
      if (form.grant_type === 'authorization_code') {
        const asked = codes.get(form.code);
        const isProven = asked?.code_challenge === hash('sha256', form.code_verifier, 'base64url');
        return isProven && codes.delete(form.code) ? issue(asked.scope) : refuse(response, 400, 'invalid_grant');
      }
      state.refreshes++;
      const scope = state.refresh.get(form.refresh_token);
      const isFresh = state.refresh.delete(form.refresh_token);
      await sleep(200);
      if (isFresh) return issue(scope);
      for (const tokens of [state.access, state.refresh]) tokens.clear();
      return refuse(response, 400, 'invalid_grant');
    },
  });

  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'protected', version: '1.0.0' });
    const say = (text) => ({ content: [{ type: 'text', text }] });
    server.registerTool('read', {}, () => say('Read'));
    server.registerTool('write', {}, () => say('Written'));
    server.registerTool('tokens', {}, () => say([...state.access.keys(), ...state.refresh.keys()].join(' ')));
    return server;
  }, handlerOptions);

  const site = await serve(async (request, response) => {
    if (request.path === '/about') return { resource: url, authorization_servers: [issuer.url] };
    const challenge = (status, words) =>
      response
        .writeHead(status, { 'www-authenticate': `Bearer ${words}, resource_metadata="${site.url}/about"` })
        .end();
    const scope = state.access.get(request.headers.authorization?.replace('Bearer ', ''));
    if (scope === undefined) {
      await state.beforeRefusing?.();
      return challenge(401, 'scope="read"');
    }
    if (request.body.includes('"name":"write"') && !scope.includes('write'))
      return challenge(403, 'error="insufficient_scope", scope="write"');
    return answerWith(handler, request, response);
  });
  const url = `${site.url}/mcp`;
  return { url, state, clients, site, issuer };
}
