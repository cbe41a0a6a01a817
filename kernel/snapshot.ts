// The browser build is the same container without the file loader, whose glob library takes 40 ms to import.
import { type AwilixContainer, asFunction, asValue, createContainer, type Resolver } from 'awilix/browser';
import { fault } from '../kit/errors.js';
import { didYouMean } from '../kit/suggest.js';
import type { SDKError } from '../schemas/errors.js';
import type { TapTimer } from '../schemas/kernel.js';
import type { Scope } from '../schemas/plugin.js';
import { compileHook, type HookDeclaration, type HookFunction, type Tap } from './hooks.js';
import { type Contribution, type Instance, releaseInReverse } from './instance.js';
import { TapClock } from './tap-clock.js';

/** What the host declares for every snapshot. */
export interface Declarations {
  readonly hooks: Readonly<Record<string, HookDeclaration>>;
  readonly collections: readonly string[];
  readonly services: Readonly<Record<string, unknown>>;
  /** Rises whenever a plugin adds or removes an item. */
  readonly itemsRevision: () => number;
}

export type Items = ReadonlyMap<string, ReadonlyMap<string, unknown>>;

/** One plugin set, with hooks and a container of its own. Its plugins live for as long as anyone holds it. */
export class Snapshot {
  readonly byName: ReadonlyMap<string, Instance>;
  readonly #declared: Map<string, HookDeclaration>;
  readonly #collections: Set<string>;
  readonly #compiled = new Map<string, HookFunction>();
  readonly #compiledWithTimers = new Map<string, HookFunction>();
  #clock?: TapClock;
  #container?: AwilixContainer;
  #items?: { readonly revision: number; readonly items: Items };
  #holds = 1;

  constructor(
    readonly instances: readonly Instance[],
    private readonly host: Declarations,
  ) {
    this.byName = new Map(instances.map((instance) => [instance.name, instance]));
    this.#declared = new Map(Object.entries(host.hooks));
    this.#collections = new Set([...host.collections, 'tapTimers']);
    for (const instance of instances) {
      instance.hold();
      const { hooks = {}, collections = [] } = instance.candidate.manifest;
      for (const [name, kind] of Object.entries(hooks))
        this.#declared.set(name, this.#declared.get(name) ?? { kind, passesFalse: kind === 'bail' });
      for (const name of collections) this.#collections.add(name);
    }
  }

  hold(): this {
    this.#holds++;
    return this;
  }

  release(): Promise<void> | undefined {
    if (--this.#holds > 0) return undefined;
    this.#clock?.rest();
    return releaseInReverse(this.instances);
  }

  hook(name: string): HookFunction {
    const isTimed = this.#timers().size > 0;
    // A call that hangs would keep it going after the last timer has left.
    if (!isTimed) this.#clock?.rest();
    const compiled = isTimed ? this.#compiledWithTimers : this.#compiled;
    let hook = compiled.get(name);
    if (!hook) {
      const taps = this.tapsOf(name).map((tap) => (isTimed ? this.#timed(tap) : tap));
      hook = compileHook(this.declaration(name), taps);
      compiled.set(name, hook);
    }
    return hook;
  }

  declaration(hook: string): HookDeclaration {
    const declaration = this.#declared.get(hook);
    if (declaration) return declaration;
    throw fault('HOOK_UNKNOWN', `No plugin declares the hook "${hook}".${didYouMean(hook, this.#declared.keys())}`);
  }

  tapsOf(hook: string): Tap[] {
    return this.instances.flatMap((instance) => instance.taps.filter((tap) => tap.hook === hook));
  }

  /** Every collection as it is now. The result never changes: a later change makes a new one. */
  items(): Items {
    const revision = this.host.itemsRevision();
    if (this.#items?.revision !== revision) {
      const items = new Map([...this.#collections].map((name) => [name, new Map<string, unknown>()]));
      for (const { collection, item, replace } of this.#contributions()) {
        const named = items.get(collection);
        if (replace || !named?.has(item.name)) named?.set(item.name, item);
      }
      this.#items = { revision, items };
    }
    return this.#items.items;
  }

  container(): AwilixContainer {
    if (!this.#container) {
      const container = createContainer();
      for (const [name, value] of Object.entries(this.host.services)) container.register(name, asValue(value));
      for (const [name, service] of this.instances.flatMap((instance) => [...instance.services])) {
        // Bound as values: a singleton would be built again for every snapshot.
        const resolver: Resolver<unknown> =
          'value' in service
            ? asValue(service.value)
            : asFunction((cradle) => service.build(((key) => cradle[key]) as Scope['use'])).scoped();
        container.register(name, resolver);
      }
      this.#container = container;
    }
    return this.#container;
  }

  /** Whatever keeps these plugins from working together. */
  *problems(): Generator<SDKError> {
    const providers = new Map(Object.keys(this.host.services).map((name) => [name, 'the host']));
    for (const instance of this.instances) {
      const { candidate } = instance;
      for (const [hook, kind] of Object.entries(candidate.manifest.hooks ?? {})) {
        const declared = this.declaration(hook).kind;
        if (declared === kind) continue;
        yield candidate.fault(
          'HOOK_DUPLICATE',
          `declares "${hook}" as a ${kind} hook, but it is a ${declared} hook already.`,
          { about: hook },
        );
      }
      for (const { hook } of instance.taps.filter((tap) => !this.#declared.has(tap.hook))) {
        const problem = `taps "${hook}", but there is no such hook.${didYouMean(hook, this.#declared.keys())}`;
        yield candidate.fault('HOOK_UNKNOWN', problem, { about: hook });
      }
      for (const name of instance.services.keys()) {
        const other = providers.get(name);
        if (other)
          yield candidate.fault('SERVICE_DUPLICATE', `provides "${name}", and so does ${other}.`, { about: name });
        providers.set(name, `"${instance.name}"`);
      }
    }
    const owners = new Map<string, Contribution>();
    for (const contribution of this.#contributions()) {
      const key = `${contribution.collection}/${contribution.item.name}`;
      const problem = this.#problemWith(contribution, owners.get(key));
      if (problem) yield problem;
      else if (!contribution.replace) owners.set(key, contribution);
    }
  }

  /** What keeps one of these plugins from adding an item now. */
  problemWithAdding(added: Contribution): SDKError | undefined {
    const isRival = ({ collection, item, replace }: Contribution): boolean =>
      !replace && collection === added.collection && item.name === added.item.name;
    return this.#problemWith(added, this.#contributions().find(isRival));
  }

  #problemWith({ owner, collection, item, replace }: Contribution, rival?: Contribution): SDKError | undefined {
    if (!this.#collections.has(collection)) {
      const problem = `adds to "${collection}", but there is no such collection.${didYouMean(collection, this.#collections)}`;
      return owner.candidate.fault('COLLECTION_UNKNOWN', problem, { about: collection });
    }
    if (!rival || replace) return undefined;
    // The newcomer is the one to blame, wherever it stands in the list.
    const [blamed, other] = owner.wasLive && !rival.owner.wasLive ? [rival.owner, owner] : [owner, rival.owner];
    const clash = other === blamed ? ' twice' : `, and so does "${other.name}"`;
    const problem = `adds "${item.name}" to ${collection}${clash}. Rename one.`;
    return blamed.candidate.fault('ITEM_DUPLICATE', problem, { about: item.name });
  }

  #timed(tap: Tap): Tap {
    this.#clock ??= new TapClock(() => this.#timers().values());
    return this.#clock.timed(tap, this.declaration(tap.hook).kind !== 'notify');
  }

  #timers(): ReadonlyMap<string, TapTimer> {
    return this.items().get('tapTimers') as ReadonlyMap<string, TapTimer>;
  }

  #contributions(): Contribution[] {
    return this.instances.flatMap((instance) => [...instance.contributions]);
  }
}
