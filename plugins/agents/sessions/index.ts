import { definePlugin, expandVariables, options, text } from 'toolpack-runtime/plugin';
import type {} from '../shared/rpc.js';
import { dataPath, replaySettings } from '../shared/settings.js';
import { isPostgresUrl } from '../shared/store.js';
import { openStore } from './open.js';

export default definePlugin({
  manifest: {
    name: 'sessions',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Keeps containers, images and session logs in SQLite or PostgreSQL',
    requires: { secrets: '*' },
    configSchema: options({
      dataPath,
      postgresUrl: text('The database of a cluster, which is used in place of dataPath'),
      ...replaySettings,
    }),
  },
  async setup(ctx, { dataPath = ':memory:', postgresUrl, replayBytes }) {
    const { cwd, env } = ctx.use('host');
    const location = expandVariables(postgresUrl ?? dataPath, env);
    if (isPostgresUrl(location)) ctx.use('secrets').add(URL.parse(location)?.password ? location : undefined);
    else if (postgresUrl) throw new Error('"cluster.postgresUrl" must be like postgres://user@host/database.');
    else if (/^[a-z][a-z\d+]+:\/\//i.test(location))
      throw new Error('"dataPath" must be a path, ":memory:" or a URL like postgres://user@host/database.');

    const store = await openStore(location, { cwd, replayBytes, warn: ctx.log.warn });
    ctx.defer(() => store.close());
    ctx.provide('store', store);
  },
});
