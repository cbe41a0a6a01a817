import { list, text } from 'toolpack-runtime/plugin';

export const networkSettings = {
  allowedHosts: list(
    'Hosts that tools may reach although they are local or private: host, host:port, *.domain or address/prefix',
    text(''),
  ),
};
