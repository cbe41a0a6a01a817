import { readdir } from 'node:fs/promises';
import { expect, it } from '@jest/globals';
import { createAgentX, createServer } from 'toolpack-runtime/agents';
import { failureOf } from '../support/runtime.js';
import { isolated, serve } from './support.js';

it.each([
  [{ serverUrl: 'localhost:5200' }, '"serverUrl" must be like ws://'],
  [{ serverUrl: 'ws://local host' }, '"serverUrl" must be like ws://'],
  [{ serverUrl: undefined, serverURL: 'ws://localhost' }, 'Did you mean "serverUrl"?'],
  [{ header: {} }, 'Did you mean "headers"?'],
  [{ headers: 'Bearer s3cret' }, '"headers" must be a plain object'],
  [{ headers: new Headers() }, '"headers" must be a plain object'],
  [{ context: 'ada' }, '"context" must be a plain object'],
  [{ timeout: Number.POSITIVE_INFINITY }, '"timeout" must be 1 to'],
  [{ autoReconnect: 'no' }, '"autoReconnect" must be true or false'],
])('createAgentX refuses %p', async (options, problem) => {
  const { serverUrl } = await serve([]);
  const { code, message } = await failureOf(createAgentX({ serverUrl, ...options }));
  expect([code, message]).toEqual(['CONFIG_INVALID', expect.stringContaining(problem)]);
  expect(message).not.toContain('s3cret');
});

it.each([
  [{ authenticate: false }, '"authenticate" must be a function'],
  [{ authenticate: 's3cret' }, '"authenticate" must be a function'],
  [{ server: Object.assign(() => {}, { listen() {} }) }, '"server" must be settings or an http.Server'],
  [{ wsPath: 'ws' }, '"wsPath" must be like /ws'],
  [{ customPlatform: 'node' }, '"customPlatform" must be an object'],
  [{ dataPath: 'mysql://ada:s3cret@localhost/agents' }, '"dataPath" must be a path'],
])('createServer refuses %p, and writes nothing', async (options, problem) => {
  const { config } = await isolated([], options);
  const { message } = await failureOf(createServer(config));
  expect(message).toContain(problem);
  expect(message).not.toContain('s3cret');
  expect(await readdir(config.cwd)).toEqual([]);
});

it('wants an object for a config', async () => {
  expect((await failureOf(createAgentX('ws://localhost'))).message).toContain('must be an object');
});
