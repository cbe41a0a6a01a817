import { onAbort, within } from 'toolpack-runtime/plugin';
import type { Launch } from './launch.js';
import type { Greeting, Link, LinkSetup } from './link.js';
import { SessionLink, spokenInstead } from './session-link.js';

// All that needs the MCP SDK loads with this file.
export { credentialsFor } from './credentials.js';

/** Any other stream of events would keep the client waiting for the address to post to. */
const SSE_TRIAL_MS = 10_000;

/** Opens a link in whichever way the server speaks. Once `signal` aborts, it leaves none open. */
export async function openLink(
  launch: Launch,
  setup: LinkSetup,
  signal: AbortSignal,
  onLink: (link: Link) => void,
): Promise<Greeting> {
  const open = async (link: Link): Promise<Greeting> => {
    signal.throwIfAborted();
    onLink(link);
    const stopListening = onAbort(signal, () => void link.close());
    return link.open().finally(stopListening);
  };

  const first = new SessionLink(launch, setup);
  try {
    return await open(first);
  } catch (error) {
    const spoken = spokenInstead(error);
    await first.close();
    if (!spoken) throw error;
    if (spoken === 'stateless') {
      const { StatelessLink } = await import('./stateless-link.js');
      return open(new StatelessLink(launch, setup));
    }
    // Several hosts write a server on the older HTTP transport as a bare "url".
    const older = new SessionLink({ ...launch, isSse: true }, setup);
    return within(SSE_TRIAL_MS, open(older)).catch(async (second: unknown) => {
      await older.close();
      throw /\(401\)|needs sign-in/.test(String(second)) ? second : error;
    });
  }
}
