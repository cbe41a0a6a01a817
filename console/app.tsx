import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Address, linkTo, useAddress } from './address.js';
import { AgentsView } from './agents/agents-view.js';
import { type Server, useConnection } from './connection.js';
import { PluginsView } from './plugins/plugins-view.js';
import { useOverview } from './plugins/use-overview.js';
import { Empty } from './shared/notices.js';
import { SignIn } from './sign-in.js';

const VIEWS = { agents: 'Agents', runs: 'Runs', plugins: 'Plugins' };

export function App(): VNode {
  const [address, setToken] = useAddress();
  const [attempt, setAttempt] = useState(0);
  const connection = useConnection(address.token, attempt);
  const retry = (): void => setAttempt(attempt + 1);
  const signIn = (token: string): void => {
    setToken(token);
    retry();
  };

  if (connection.state === 'open') return <Shell server={connection.server} address={address} onSignIn={signIn} />;
  return (
    <main class="alone">
      {connection.state === 'connecting' && <p class="waiting">Connecting…</p>}
      {connection.state === 'refused' && (
        <SignIn title="Sign in" problem={address.token && 'The server refused the token.'} onSubmit={signIn}>
          Paste a token, or open the link that <code>toolpack serve</code> printed. A token that it made up lasts until
          it stops.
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

function Shell({
  server,
  address,
  onSignIn,
}: {
  server: Server;
  address: Address;
  onSignIn(token: string): void;
}): VNode {
  const view = Object.hasOwn(VIEWS, address.view) ? address.view : 'agents';
  const isPlugins = view === 'plugins';
  // Watched from every view, so that the taps of a chat have been timed by the time that one looks.
  const overview = useOverview(server, isPlugins);
  const hasFailure = overview.value?.changes.at(-1)?.type === 'failed';

  return (
    <div class="shell">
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
                <span class="dot bad" role="img" aria-label="A plugin failed to load" />
              )}
            </a>
          ))}
        </nav>
        <span class="link-state">
          <span class={server.isOnline ? 'dot good' : 'dot warn'} />
          {server.isOnline ? 'Connected' : 'Offline'}
        </span>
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
          <SignIn title="Plugins are for admins" onSubmit={onSignIn}>
            Use the token that <code>toolpack serve</code> makes up, or one with <code>"admin": true</code> in{' '}
            <code>server.tokens</code>.
          </SignIn>
        </main>
      )}
    </div>
  );
}
