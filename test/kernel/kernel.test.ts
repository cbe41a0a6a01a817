import { describe, expect, it } from '@jest/globals';
import { createKernel } from 'toolpack-runtime/kernel';
import { afterTest, eventually, failureOf, folder, gate, plugin } from '../support/runtime.js';

async function boot(plugins, options = {}) {
  const kernel = await createKernel({ name: 'app', cwd: options.cwd ?? (await folder()), plugins, ...options });
  afterTest(() => kernel.stop());
  return kernel;
}
const names = (kernel) => kernel.plugins.list().map(({ name }) => name);

it('runs a shop that has nothing to do with models', async () => {
  const cwd = await folder({
    'shop.config.yaml': 'plugins:\n  - ./discount.ts\n  - use: ./tax.cjs\n    config: { rate: 0.25 }\n',
    'tax.cjs': `module.exports = {
      manifest: { name: 'tax', version: '2.1.0', apiVersion: 1, collections: ['couriers'],
        configSchema: { type: 'object', properties: { rate: { type: 'number' }, currency: { default: 'EUR' } } } },
      setup(ctx, { rate, currency }) {
        ctx.provide('currency', currency);
        ctx.tap('price', (order) => ({ ...order, total: order.total * (1 + rate) }), { stage: 10 });
      },
    };`,
    'discount.ts': `export default {
      manifest: { name: 'discount', version: '1.0.0', apiVersion: 1, requires: { tax: '^2' } },
      setup(ctx: any) {
        const currency: string = ctx.use('currency');
        ctx.add('couriers', { name: 'bicycle' });
        ctx.tap('price', async (order: any) => ({ total: order.total - 20, currency }));
      },
    };`,
  });
  const shop = await boot([], { name: 'shop', cwd, hooks: { price: { kind: 'waterfall' } } });

  expect(names(shop)).toEqual(['tax', 'discount']);
  expect(await shop.call('price', { total: 100 })).toEqual({ total: 100, currency: 'EUR' });
  expect([...shop.items('couriers').keys()]).toEqual(['bicycle']);
});

describe('hooks', () => {
  const hooks = {
    each: { kind: 'series' },
    first: { kind: 'bail' },
    fold: { kind: 'waterfall' },
    tell: { kind: 'notify' },
  };
  const tap = (name, hook, handler, options, manifest) =>
    plugin(name, (ctx) => ctx.tap(hook, handler, options), manifest);

  it('runs taps by stage, then dependency order, then list order', async () => {
    const order = [];
    const noting = (name, options, manifest) => tap(name, 'each', async () => order.push(name), options, manifest);
    const plugins = [
      noting('late', { stage: 1 }),
      noting('b', {}, { requires: { a: '*' } }),
      noting('c'),
      noting('a'),
      noting('early', { stage: -1 }),
    ];
    await (await boot(plugins, { hooks })).call('each');
    expect(order).toEqual(['early', 'a', 'b', 'c', 'late']);
  });

  it('keeps the subject when a waterfall tap returns nothing, and names one that returns something else', async () => {
    const kernel = await boot([tap('quiet', 'fold', () => undefined), tap('null', 'fold', () => null)], { hooks });
    expect(await kernel.call('fold', { a: 1 })).toEqual({ a: 1 });
    await kernel.plugins.load(tap('pusher', 'fold', (subject) => [].push(subject)));
    await expect(kernel.call('fold', {})).rejects.toThrow(
      '"pusher" failed in the fold hook: It returned a value of type number',
    );
  });

  it('ends a bail hook at the first answer, even false', async () => {
    const kernel = await boot(
      [tap('a', 'first', () => null), tap('b', 'first', () => false), tap('c', 'first', () => true)],
      { hooks },
    );
    expect(await kernel.call('first')).toBe(false);
  });

  it('names the plugin and the hook of a failure, and keeps its cause', async () => {
    const cause = new Error('no luck');
    const error = await failureOf(
      (await boot([tap('unlucky', 'each', () => Promise.reject(cause))], { hooks })).call('each'),
    );
    expect(error).toMatchObject({ code: 'HOOK_FAILED', message: '"unlucky" failed in the each hook: no luck', cause });
  });

  it('logs an observer that throws or rejects, and goes on to the next', async () => {
    const seen = [];
    const kernel = await boot(
      [
        tap('throws', 'tell', () => JSON.parse('{')),
        tap('rejects', 'tell', () => Promise.reject(new Error('later'))),
        tap('sound', 'tell', (news) => seen.push(news)),
        tap('logger', 'log', ({ plugin, level }) => seen.push(`${level} ${plugin}`)),
      ],
      { hooks },
    );
    kernel.call('tell', 'news');
    await eventually(() => expect(seen).toEqual(['error throws', 'news', 'error rejects']));
  });

  it('refuses a tap after set-up has ended', async () => {
    let context;
    await boot([plugin('slow', (ctx) => void (context = ctx))]);
    expect(() => context.tap('ready', () => {})).toThrow(expect.objectContaining({ code: 'PLUGIN_SETUP_OVER' }));
  });
});

describe('services', () => {
  it('builds a scoped service once for each lease, from what was registered into it', async () => {
    const kernel = await boot([plugin('carts', (ctx) => ctx.provideScoped('cart', (use) => ({ owner: use('user') })))]);
    const [ada, bob] = [kernel.lease({ user: 'ada' }), kernel.lease({ user: 'bob' })];
    expect(ada.use('cart')).toBe(ada.use('cart'));
    expect([ada.use('cart').owner, bob.use('cart').owner]).toEqual(['ada', 'bob']);
    ada.release();
    bob.release();
  });

  it('keeps a service across the reload of another plugin', async () => {
    const kernel = await boot([plugin('pool', (ctx) => ctx.provide('pool', {})), plugin('other')]);
    const before = kernel.use('pool');
    await kernel.plugins.reload('other');
    expect(kernel.use('pool')).toBe(before);
  });

  it('gives set-up only the services of plugins that it requires', async () => {
    const error = await failureOf(
      boot([plugin('pool', (ctx) => ctx.provide('pool', {})), plugin('user', (ctx) => ctx.use('pool'))]),
    );
    expect(error).toMatchObject({ code: 'SERVICE_UNKNOWN', message: expect.stringContaining('"requires"') });
  });
});

describe('teardown', () => {
  const logged = (log, name, manifest) =>
    plugin(
      name,
      (ctx) => {
        ctx.tap('ready', () => log.push(`${name} ready`));
        ctx.tap('shutdown', () => log.push(`${name} shutdown, aborted: ${ctx.signal.aborted}`));
        ctx.defer(() => log.push(`${name} 1`));
        ctx.defer(async () => log.push(`${name} 2`));
      },
      manifest,
    );

  it('runs in reverse, once', async () => {
    const log = [];
    const kernel = await boot([logged(log, 'b', { requires: { a: '*' } }), logged(log, 'a')]);
    await Promise.all([kernel.stop(), kernel.stop()]);
    expect(log).toEqual([
      'a ready',
      'b ready',
      'b shutdown, aborted: true',
      'b 2',
      'b 1',
      'a shutdown, aborted: true',
      'a 2',
      'a 1',
    ]);
    await expect(kernel.plugins.load(plugin('late'))).rejects.toMatchObject({ code: 'RUNTIME_STOPPED' });
  });

  it('undoes what was set up when start-up fails', async () => {
    const log = [];
    const failing = plugin('b', (ctx) => {
      ctx.defer(() => log.push('b half'));
      throw new Error('no');
    });
    await expect(boot([logged(log, 'a'), failing])).rejects.toMatchObject({ code: 'PLUGIN_SETUP_FAILED' });
    expect(log).toEqual(['b half', 'a 2', 'a 1']);
  });

  it('does not wait for ever on a lease that is never released', async () => {
    const log = [];
    const kernel = await boot([logged(log, 'a')], { cleanupTimeoutMs: 20 });
    kernel.lease();
    await kernel.stop();
    expect(log).toContain('a 1');
  });
});

describe('time limits', () => {
  it('names a plugin whose set-up hangs, and still cleans up what it opens later', async () => {
    const [resume, cleaned] = [gate(), gate()];
    const kernel = await boot([], { setupTimeoutMs: 20 });
    const slow = plugin('slow', async (ctx) => {
      await resume;
      ctx.defer(cleaned.open);
    });
    await expect(kernel.plugins.load(slow)).rejects.toMatchObject({
      code: 'PLUGIN_TIMEOUT',
      message: expect.stringContaining('"slow"'),
    });
    resume.open();
    await cleaned;
    expect(names(kernel)).toEqual([]);
  });

  it('lets other changes land while a set-up is stuck, and keeps them', async () => {
    const [entered, resume] = [gate(), gate()];
    let setups = 0;
    const kernel = await boot([]);
    const stuck = kernel.plugins.load(plugin('stuck', () => (setups++, entered.open(), resume)));
    await entered;
    await kernel.plugins.load(plugin('quick'));
    expect(names(kernel)).toEqual(['quick']);
    resume.open();
    await stuck;
    expect([names(kernel), setups]).toEqual([['quick', 'stuck'], 1]);
  });

  it('never lets a slow change undo a later one', async () => {
    const [entered, resume] = [gate(), gate()];
    const kernel = await boot([plugin('p')]);
    const slow = kernel.plugins.load(plugin('p', () => (entered.open(), resume), { version: '2.0.0' }));
    await entered;
    await kernel.plugins.load(plugin('p', () => {}, { version: '3.0.0' }));
    resume.open();
    await slow;
    await eventually(() => expect(kernel.plugins.list()).toMatchObject([{ version: '3.0.0', state: 'active' }]));
  });

  it('reports a clean-up that hangs, runs the others, and keeps serving', async () => {
    const log = [];
    const stuck = plugin('stuck', (ctx) => {
      ctx.defer(() => log.push('cleaned'));
      ctx.defer(() => new Promise(() => {}));
    });
    const kernel = await boot([plugin('logger', (ctx) => ctx.tap('log', ({ message }) => log.push(message))), stuck], {
      cleanupTimeoutMs: 30,
    });
    await kernel.plugins.unload('stuck');
    await kernel.plugins.load(plugin('next'));
    await eventually(() => expect(log).toEqual([expect.stringMatching(/"stuck".*clean-up in 30 ms/), 'cleaned']));
  });
});

describe('replacing', () => {
  it('restarts dependents in order, and nothing else', async () => {
    const log = [];
    const noted = (name, requires) =>
      plugin(name, (ctx) => (log.push(`+${name}`), ctx.defer(() => log.push(`-${name}`))), { requires });
    const kernel = await boot([noted('c', { b: '*' }), noted('b', { a: '*' }), noted('a'), noted('other')]);
    log.length = 0;
    await kernel.plugins.reload('a');
    await eventually(() => expect(log).toEqual(['+a', '+b', '+c', '-c', '-b', '-a']));
  });

  it('refuses to unload what others require or tap, with their names', async () => {
    const kernel = await boot([
      plugin('base', () => {}, { hooks: { own: 'series' } }),
      plugin('needs', () => {}, { requires: { base: '*' } }),
      plugin('taps', (ctx) => ctx.tap('own', () => {})),
    ]);
    await expect(kernel.plugins.unload('base')).rejects.toMatchObject({
      code: 'PLUGIN_IN_USE',
      message: expect.stringContaining('"needs", "taps"'),
    });
  });

  it('keeps the old version when a dependent cannot live with the new one', async () => {
    const kernel = await boot([plugin('base'), plugin('needs', () => {}, { requires: { base: '^1' } })]);
    await expect(kernel.plugins.load(plugin('base', () => {}, { version: '2.0.0' }))).rejects.toThrow(
      'needs "base" ^1, but 2.0.0',
    );
    expect(kernel.plugins.list()[0].version).toBe('1.0.0');
  });

  it('keeps the old version when the new one fails to get ready', async () => {
    const kernel = await boot([plugin('p')]);
    const unready = plugin('p', (ctx) => ctx.tap('ready', () => Promise.reject(new Error('port in use'))), {
      version: '2.0.0',
    });
    await expect(kernel.plugins.load(unready)).rejects.toThrow('"p" failed in the ready hook: port in use');
    expect(kernel.plugins.list()).toMatchObject([{ version: '1.0.0' }]);
  });
});
