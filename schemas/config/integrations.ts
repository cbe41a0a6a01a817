import { list, text } from '../json-schema.js';

export const networkSettings = {
  allowedHosts: list('Hosts that network tools may reach although they are local or private', text('')),
};

export const integrationSections = {};
