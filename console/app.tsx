import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type Address, linkTo, useAddress } from './address.js';
import { AgentsView } from './agents/agents-view.js';
import { assertAdmin, REFUSED, type Server, useConnection } from './connection.js';
import { PluginsView } from './plugins/plugins-view.js';
import { useOverview } from './plugins/use-overview.js';
import { SessionContext, Who } from './session.js';
import { Empty } from './shared/notices.js';
import { SignIn } from './sign-in.js';

const VIEWS = { agents: 'Agents', runs: 'Runs', plugins: 'Plugins' };

export function App(): VNode {
  const [address, setToken, signOut] = useAddress();
  const [attempt, setAttempt] = useState(0);
  const connection = useConnection(address.token, attempt);
  const retry = (): void => setAttempt(attempt + 1);
  const signIn = (token: string): void => {
    setToken(token);
    retry();
  };

  if (connection.state === 'open')
    return <Shell server={connection.server} address={address} onSignIn={signIn} onSignOut={signOut} />;
  return (
    <main class="alone">
      {connection.state === 'connecting' && <p class="waiting">Connecting…</p>}
      {connection.state === 'refused' && (
        <SignIn title="Sign in" problem={address.token && REFUSED} onSubmit={signIn}>
          Paste a token, or open the link that <code>toolpack serve</code> printed.
        </SignIn>
      )}
      {connection.state === 'failed' && (
        <Empty title="Cannot reach the server">
          <p>{connection.message}</p>
          <p>Check that it is running, and that any proxy in between passes WebSockets on.</p>
          <button type="button" class="primary" onClick={retry}>
            Try again
          </button>
        </Empty>
      )}
    </main>
  );
}

interface ShellProps {
  readonly server: Server;
  readonly address: Address;
  onSignIn(token: string): void;
  onSignOut(): void;
}

function Shell({ server, address, onSignIn, onSignOut }: ShellProps): VNode {
  const kept = useMemo(() => new Map(), [server.agentx]);
  const view = Object.hasOwn(VIEWS, address.view) ? address.view : 'agents';
  const isPlugins = view === 'plugins';
  // Watched from every view, so that the taps of a chat have been timed by the time that one looks.
  const overview = useOverview(server, isPlugins);
  const hasFailure = Boolean(overview.value?.failures.length);

  return (
    <SessionContext.Provider value={{ containers: server.containers, kept }}>
      <header class="top">
        <span class="brand">
          <img src="console.svg" alt="" />
          <span>Toolpack</span>
        </span>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([name, label]) => (
            <a
              key={name}
              href={linkTo(name, isPlugins || name === 'plugins' ? '' : address.item)}
              aria-current={name === view ? 'page' : undefined}
            >
              {label}
              {name === 'plugins' && hasFailure && (
                <span class="dot bad" role="img" aria-label="A plugin or the config failed to load" />
              )}
            </a>
          ))}
        </nav>
        <span class="link-state">
          <span class={server.isOnline ? 'dot good' : 'dot warn'} />
          {server.isOnline ? 'Connected' : 'Offline'}
        </span>
        <Who isAdmin={server.admin !== undefined} onSignOut={address.token ? onSignOut : undefined} />
      </header>
      {!server.isOnline && (
        <p class="banner" role="alert">
          The connection is lost. Trying again… What you see may be out of date.
        </p>
      )}
      {!isPlugins && <AgentsView server={server} view={view} imageId={address.item} />}
      {isPlugins && server.admin && (
        <PluginsView server={server} admin={server.admin} overview={overview} tab={address.item} />
      )}
      {isPlugins && !server.admin && (
        <main class="alone">
          <SignIn title="Plugins are for admins" onSubmit={(token) => assertAdmin(token).then(() => onSignIn(token))}>
            Use the token that <code>toolpack serve</code> makes up, or one with <code>"admin": true</code> in{' '}
            <code>server.tokens</code>.
          </SignIn>
        </main>
      )}
    </SessionContext.Provider>
  );
}
