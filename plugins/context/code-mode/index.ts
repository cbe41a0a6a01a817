import { definePlugin, defineTool, isRecord, object, once, text } from 'toolpack-runtime/plugin';
import { NAME, namesIn } from './inner-calls.js';
import { runScript } from './script.js';
import { configSchema } from './settings.js';
import { signatureOf } from './signatures.js';

/** A script holds its thread while it waits, for a person too. More scripts than this take turns. */
const MOST_THREADS = 32;

const DESCRIPTION = `Run JavaScript that calls your other tools. Use it for many calls, or when you need only a part of large results: only what it returns or prints comes back.
Each tool is an async function with the same name and arguments. It gives { content, value }, the result as text and as data, and throws if the call fails. There is no require, import, fetch or process. Example:
const { content } = await tools.fs_read_file({ path: "a.json" });
return JSON.parse(content).length;`;

export default definePlugin({
  manifest: {
    name: 'code-mode',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Lets the model call its tools from a script, of which it sees only the outcome',
    requires: { executor: '*', workers: '*', secrets: '*' },
    configSchema,
  },
  setup(ctx, config) {
    const worker = once(() => {
      const opened = ctx
        .use('workers')
        .open(new URL('./script.worker.js', import.meta.url), { maxThreads: MOST_THREADS });
      ctx.defer(() => opened.close());
      return opened;
    });

    ctx.add(
      'tools',
      defineTool({
        name: NAME,
        category: 'meta',
        description: DESCRIPTION,
        // Each of its calls meets the policy and a time limit by itself.
        effects: [],
        timeoutMs: 0,
        inOrder: true,
        core: true,
        parameters: object({ code: text('The body of an async function') }),
        execute: ({ code }, context) => runScript(worker(), code, context, config),
      }),
    );

    ctx.tap('toolResult', (result, run) => {
      const { name, value, content } = result;
      if (name !== 'tool.search' || !isRecord(value) || !Array.isArray(value.tools)) return undefined;
      if (!run.tools.some((tool) => tool.name === NAME)) return undefined;
      const names = namesIn(run);
      const found = new Set(value.tools.map((hit) => names.toWire(hit.name)));
      const signatures = run.tools
        .filter((tool) => found.has(names.toWire(tool.name)))
        .map((tool) => signatureOf(names.toWire(tool.name), tool));
      return found.size > 0 ? { ...result, content: [content, 'In code_run:', ...signatures].join('\n') } : undefined;
    });
  },
});
