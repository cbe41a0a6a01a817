import { choice, list, text } from 'toolpack-runtime/plugin';

export const networkSettings = {
  allowedHosts: list(
    'Hosts that tools may reach although they are local or private: host, host:port, *.domain or address/prefix',
    text(''),
  ),
  localhost: choice(
    'Whether a person is asked about a port of this machine. The default is "ask", or "deny" once allowedHosts is set',
    ['ask', 'deny'],
  ),
};
