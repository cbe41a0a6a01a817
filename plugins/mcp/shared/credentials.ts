import {
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  refreshAuthorization,
  UnauthorizedError,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { OAuthError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import { cutText, type Host, type McpServerConfig, messageOf } from 'toolpack-runtime/plugin';
import type { RemoteLaunch } from './launch.js';
import { expiryOf, LOCK_MS, type SignIn, TokenFile } from './token-file.js';

const SIGN_IN_ENDED = /^(invalid_(grant|client|token|request|scope)|unauthorized_client|unsupported_grant_type)$/;

/** How the requests to one server are signed. */
export interface Credentials {
  readonly fetch: FetchLike;
  readonly authProvider?: OAuthClientProvider;
  /** Whether there is another token than the one last sent, as after a sign-in elsewhere. */
  haveChanged(): Promise<boolean>;
}

export interface CredentialsSetup {
  readonly host: Host;
  /** Whether the config is the user's own. Only then do its servers get the tokens that `toolpack login` has stored. */
  readonly usesStoredTokens?: boolean;
  readonly onSecret: (secret: string | undefined) => void;
}

export function credentialsFor(
  { name, authProvider, oauth }: McpServerConfig,
  { url, headers }: RemoteLaunch,
  setup: CredentialsSetup,
): Credentials | undefined {
  if (authProvider) return providedBy(typeof authProvider === 'function' ? authProvider() : authProvider, setup);
  if (oauth === false || !setup.usesStoredTokens || new Headers(headers).has('authorization')) return undefined;
  return new StoredCredentials(name, new TokenFile(url, setup.host), setup);
}

/** The transport itself asks the provider. This only looks on. */
function providedBy(authProvider: OAuthClientProvider, { onSecret }: CredentialsSetup): Credentials {
  let sent: OAuthTokens | undefined;
  return {
    authProvider,
    async fetch(url, init) {
      sent = await authProvider.tokens();
      for (const secret of [sent?.access_token, sent?.refresh_token]) onSecret(secret);
      return fetch(url, init);
    },
    haveChanged: async () => (await authProvider.tokens())?.access_token !== sent?.access_token,
  };
}

/** Sends the stored token and refreshes it. It never opens a browser: it says how to sign in. */
class StoredCredentials implements Credentials {
  #sent?: string;

  constructor(
    private readonly server: string,
    private readonly file: TokenFile,
    private readonly setup: CredentialsSetup,
  ) {}

  readonly fetch: FetchLike = async (url, init) => {
    const send = (signIn: SignIn | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      this.#sent = signIn?.tokens.access_token;
      if (signIn) headers.set('authorization', `Bearer ${this.#sent}`);
      for (const secret of [this.#sent, signIn?.tokens.refresh_token, signIn?.client.client_secret])
        this.setup.onSecret(secret);
      return fetch(url, { ...init, headers });
    };

    const stored = await this.file.read();
    const isDue = stored?.expiresAt !== undefined && stored.expiresAt <= Date.now();
    // If an early refresh fails, the old token may still do.
    const signIn = (isDue && (await this.#renew(stored).catch(() => undefined))) || stored;
    let response = await send(signIn);
    const renewed = response.status === 401 && signIn && (await this.#renew(signIn));
    if (renewed) {
      await response.body?.cancel();
      response = await send(renewed);
    }
    return this.#unlessRefused(response);
  };

  async haveChanged(): Promise<boolean> {
    return (await this.file.read())?.tokens.access_token !== this.#sent;
  }

  /** A newer sign-in than `old`, which another request or process may have stored already. Nothing if it has ended. */
  #renew(old: SignIn): Promise<SignIn | undefined> {
    return this.file.update(async (present) => {
      if (present?.tokens.access_token !== old.tokens.access_token) return present;
      const { authorizationServer, metadata, client, resource, tokens } = present;
      if (!tokens.refresh_token) return undefined;
      const signal = AbortSignal.timeout(LOCK_MS / 2);
      try {
        const fresh = await refreshAuthorization(authorizationServer, {
          metadata,
          clientInformation: client,
          refreshToken: tokens.refresh_token,
          resource,
          fetchFn: (url, init) => fetch(url, { ...init, signal }),
        });
        return { ...present, tokens: fresh, expiresAt: expiryOf(fresh) };
      } catch (error) {
        if (error instanceof OAuthError && SIGN_IN_ENDED.test(error.errorCode)) return undefined;
        throw new UnauthorizedError(
          `Its sign-in could not be refreshed: ${messageOf(error)}. If that lasts, ${this.#advice}`,
        );
      }
    });
  }

  async #unlessRefused(response: Response): Promise<Response> {
    const { error, scope = '' } = extractWWWAuthenticateParams(response);
    const lacksScope = response.status === 403 && error === 'insufficient_scope';
    if (response.status !== 401 && !lacksScope) return response;
    if (lacksScope) {
      const missed = scope.split(' ').filter(Boolean);
      await this.file.update(
        async (present) => present && { ...present, scopes: [...new Set([...present.scopes, ...missed])] },
      );
    }
    const answer = `${cutText(await response.text(), 500)} (HTTP ${response.status})`.trim();
    throw new UnauthorizedError(
      `It needs sign-in${lacksScope ? ' with more permissions' : ''}, so ${this.#advice}\nIt answered: ${answer}`,
    );
  }

  get #advice(): string {
    const word = /^\w[\w.-]*$/.test(this.server) ? this.server : `'${this.server.replaceAll("'", "'\\''")}'`;
    return `run: toolpack login ${word}`;
  }
}
