import type { Collections, Plugin, PluginContext } from 'toolpack-runtime/plugin';

interface Registration {
  add(ctx: PluginContext): () => void;
  remove?: () => void;
}

/** The plugin that owns what a program registers by call, such as with `registerMode`. */
export class Registrations implements Plugin {
  readonly manifest: Plugin['manifest'] = {
    name: 'registrations',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Tools and modes registered by call',
  };
  readonly #registered = new Map<string, Registration>();
  #ctx?: PluginContext;

  setup(ctx: PluginContext): void {
    this.#ctx = ctx;
    for (const registration of this.#registered.values()) registration.remove = registration.add(ctx);
  }

  /** Takes effect at once, in place of any item of the same name. */
  register<Name extends keyof Collections>(collection: Name, item: Collections[Name]): void {
    const key = `${collection}/${item?.name}`;
    const add = (ctx: PluginContext): (() => void) => ctx.add(collection, item, { replace: true });
    const remove = this.#ctx && add(this.#ctx);
    this.#registered.get(key)?.remove?.();
    this.#registered.set(key, { add, remove });
  }
}
