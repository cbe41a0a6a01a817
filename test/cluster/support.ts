import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { scripted } from 'toolpack-runtime/testing';
import { merge } from '../../kit/values.js';
import { toErrorData } from '../../plugins/agents/shared/errors.js';
import { newDatabase } from '../agents/postgres.js';
import { listen } from '../providers/support.js';
import { CLI, launch } from '../support/command.js';
import { folder, writeFiles } from '../support/runtime.js';

/** Takes back the command's own defaults, so that a node is like `createServer`. */
const PLAIN = {
  tools: { enabled: false },
  policy: { effects: { write: 'allow', shell: 'allow', undeclared: 'allow' } },
};

/** The config as JSON, in which each function is a URL of this process. See stubs.ts. */
async function withCallbacks(config) {
  const functions = [];
  const { url } = await listen(async (request, response) => {
    const [key, fn] = functions[Number(request.url.slice(1))];
    const say = (line) => response.write(`${JSON.stringify(line)}\n`);
    const tell =
      (type) =>
      (...args) =>
        say({ type, args }) && undefined;
    const toolCall = (...args) => tell('toolCall')(...args) || { append: tell('append') };
    const writer = { text: tell('text'), reasoning: tell('reasoning'), toolCall };
    try {
      const args = await json(request);
      say({ value: await (key === 'stream' ? fn(args[0], writer, {}) : fn(...args)) });
    } catch (error) {
      say({ error: toErrorData(error) });
    }
    response.end();
  });
  return JSON.stringify(config, (key, value) => {
    if (typeof value !== 'function') return value;
    if (key !== 'setup') return { $url: `${url}/${functions.push([key, value]) - 1}` };
    const $taps = [];
    value({ tap: (hook, handler) => $taps.push([hook, handler]) });
    return { $taps };
  });
}

/** The config of a cluster of its own, and the ways to start its nodes as processes. */
export async function newCluster(script, options = {}) {
  const cluster = {
    temporalAddress: process.env.TOOLPACK_TEST_TEMPORAL_ADDRESS,
    taskQueue: randomUUID(),
    ...options.cluster,
    postgresUrl: options.cluster?.postgresUrl ?? (await newDatabase()),
  };
  const cwd = await folder();

  /** Writes the nodes' config file, and resolves to the model that it has. */
  async function configure(replies, more) {
    const model = replies && scripted(replies);
    const plugins = [{ use: 'instructions', enabled: false }, ...(model ? [model] : []), ...(more.plugins ?? [])];
    const config = await withCallbacks({ ...merge(PLAIN, more), cluster, plugins });
    const source = `import { revive } from ${JSON.stringify(resolve('test/cluster/stubs.ts'))};
export default revive(${JSON.stringify(config)});`;
    await writeFiles(cwd, { 'toolpack.config.ts': source });
    return model;
  }
  const model = await configure(script, options);

  async function node(...args) {
    const started = await launch(process.execPath, [CLI, ...args, '--trust'], { cwd });
    const failed = started.done.then(({ stderr }) => Promise.reject(new Error(stderr)));
    await Promise.race([once(started.child.stdout, 'data'), failed]);
    return { ...started, serverUrl: /ws:\S+/.exec(started.output.stdout)?.[0] };
  }
  return {
    model,
    cluster,
    configure,
    worker: () => node('worker'),
    gateway: () => node('serve', '--port', '0', '--no-auth'),
  };
}
