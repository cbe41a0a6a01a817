import { definePlugin, object, options, type ToolDefinition, text } from 'toolpack-runtime/plugin';
import { headers, url } from '../shared/http-parameters.js';
import { inCategory, tool } from '../shared/pack.js';
import { offset } from '../shared/web-results.js';
import { httpSettings } from './settings.js';

const requests = (): Promise<typeof import('./requests.js')> => import('./requests.js');

const RETURNS = 'Returns the status and the body, cut if it is long. Limits: 20 MiB, 30 s, 10 redirects.';
const body = text('Sent as JSON if it is JSON and otherwise as plain text, unless headers give a Content-Type');
const withBody = object({ url }, { body, headers });

const get = tool({
  name: 'http.get',
  description: `Send an HTTP GET request to a URL or a REST API. ${RETURNS}`,
  effects: ['network'],
  timeoutMs: 0,
  parameters: object({ url }, { headers, offset }),
  execute: async (args, context) => (await requests()).send('GET', args, context),
});

const changing = (method: string, purpose: string, parameters: typeof withBody): ToolDefinition =>
  tool({
    name: `http.${method.toLowerCase()}`,
    description: `Send an HTTP ${method} request to ${purpose}. ${RETURNS}`,
    effects: ['network', 'write'],
    timeoutMs: 0,
    parameters,
    execute: async (args, context) => (await requests()).send(method, args, context),
  });

const download = (maxBytes: number): ToolDefinition =>
  tool({
    name: 'http.download',
    description:
      'Download a URL to a file, in place of any file there. A download that fails changes nothing. ' +
      `Limits: ${maxBytes} bytes, 10 minutes, 10 redirects.`,
    effects: ['network', 'write'],
    timeoutMs: 0,
    parameters: object({ url, path: text('Where to save it. Missing folders are made') }, { headers }),
    execute: async (args, context) => (await requests()).download(args, maxBytes, context),
  });

export default definePlugin({
  manifest: {
    name: 'http-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Sends HTTP requests and downloads files',
    kind: 'tools',
    requires: { network: '*', workspace: '*' },
    configSchema: options(httpSettings),
  },
  setup(ctx, { maxDownloadBytes }) {
    const tools = [
      get,
      changing('POST', 'submit data to a URL or a REST API', withBody),
      changing('PUT', 'replace or update a resource of a REST API', withBody),
      changing('DELETE', 'remove a resource of a REST API', object({ url }, { headers }) as typeof withBody),
      download(maxDownloadBytes),
    ];
    for (const definition of inCategory('network', tools)) ctx.add('tools', definition);
  },
});
