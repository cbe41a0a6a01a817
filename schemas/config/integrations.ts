import { list, text } from '../json-schema.js';

export const networkSettings = {
  allowedHosts: list(
    'Hosts that tools may reach although they are local or private: host, host:port, *.domain or address/prefix',
    text(''),
  ),
};

export const integrationSections = {};
