import { options, record, text } from '../json-schema.js';

/** What every provider plugin accepts. */
export const providerSettings = {
  apiKey: text("The default comes from the vendor's usual variable"),
  baseUrl: text("What the vendor's own SDK means by it"),
  model: text('The model of a request that names none'),
};

export const providerSections = {
  providers: record(
    'Providers by name. The first is the default',
    options({ type: text('The built-in provider to use under this name'), ...providerSettings }),
  ),
  provider: text('The default provider. A built-in one is loaded if "providers" does not list it'),
  ...providerSettings,
  defaultProvider: text('The provider of a request that names none'),
};
