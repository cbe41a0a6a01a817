import { definePlugin, didYouMean, fault, type Models, options, STAGE, text } from 'toolpack-runtime/plugin';
import { ask } from './ask.js';

export default definePlugin({
  manifest: {
    name: 'models',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Picks the provider and calls the model',
    requires: { secrets: '*' },
    configSchema: options({
      defaultProvider: text('A copy of defaultProvider'),
      model: text("Takes the place of the default provider's default model"),
    }),
  },
  setup(ctx, config) {
    const models: Models = {
      provider(scope, name = config.defaultProvider) {
        const providers = scope.items('providers');
        const provider = name === undefined ? providers.values().next().value : providers.get(name);
        if (provider) return provider;
        const problem = name === undefined ? 'No provider is configured.' : `There is no provider "${name}".`;
        const advice =
          didYouMean(name ?? '', providers.keys(), { orList: true }) ||
          ' Add one under "providers", such as "openai" or "ollama".';
        throw fault('PROVIDER_NOT_FOUND', problem + advice);
      },
      defaultProvider: (scope) =>
        config.defaultProvider || scope.items('providers').size > 0 ? models.provider(scope) : undefined,
      ask: (run, question) => ask(models, run, question),
    };
    ctx.provide('models', models);

    if (config.model) {
      ctx.tap(
        'runPrepare',
        (settings, run) => {
          const onDefault = !settings.provider || settings.provider === models.defaultProvider(run)?.name;
          return onDefault && !settings.model ? { ...settings, model: config.model } : undefined;
        },
        { stage: STAGE.late },
      );
    }
  },
});
