import { type AwilixContainer, asValue } from 'awilix/browser';
import { fault } from '../kit/errors.js';
import { didYouMean } from '../kit/suggest.js';
import type { Lease } from '../schemas/kernel.js';
import type { Collections, HookName, ResultOf, Services } from '../schemas/plugin.js';
import type { ChangeTracker } from './change-tracker.js';
import type { Items, Snapshot } from './snapshot.js';

export interface LeaseHost {
  readonly tracker: ChangeTracker;
  newest(): Snapshot;
}

export class SnapshotLease implements Lease {
  #snapshot: Snapshot;
  #items: Items;
  #scope?: AwilixContainer;
  #changedPlugins = false;
  #released = false;

  constructor(
    snapshot: Snapshot,
    private readonly services: Partial<Services>,
    private readonly host: LeaseHost,
  ) {
    this.#snapshot = snapshot.hold();
    this.#items = snapshot.items();
  }

  call<Name extends HookName>(hook: Name, subject: unknown, caller: unknown = this): ResultOf<Name> {
    return this.#snapshot.hook(hook)(subject, caller) as ResultOf<Name>;
  }

  use<Name extends keyof Services>(service: Name): Services[Name] {
    if (!this.#scope) {
      this.#scope = this.#snapshot.container().createScope();
      for (const [name, value] of Object.entries(this.services)) this.#scope.register(name, asValue(value));
    }
    return serviceOf(this.#scope, service);
  }

  items<Name extends keyof Collections>(collection: Name): ReadonlyMap<string, Collections[Name]> {
    return collectionOf(this.#items, collection);
  }

  track<Value>(work: () => Promise<Value>): Promise<Value> {
    return this.host.tracker.track(work, () => {
      this.#changedPlugins = true;
    });
  }

  refresh(): void {
    if (this.#changedPlugins && !this.#released) {
      const previous = this.#snapshot;
      this.#snapshot = this.host.newest().hold();
      this.#scope = undefined;
      this.#changedPlugins = false;
      void previous.release();
    }
    this.#items = this.#snapshot.items();
  }

  fork(services: Partial<Services> = this.services): Lease {
    if (this.#released) throw fault('RUN_ENDED', 'The run has ended, and its plugins may be gone.');
    return new SnapshotLease(this.#snapshot, services, this.host);
  }

  release(): void {
    if (this.#released) return;
    this.#released = true;
    void this.#snapshot.release();
  }
}

export function serviceOf<Name extends keyof Services>(container: AwilixContainer, name: Name): Services[Name] {
  if (container.hasRegistration(name)) return container.resolve(name);
  throw fault(
    'SERVICE_UNKNOWN',
    `No plugin provides the service "${name}".${didYouMean(name, Object.keys(container.registrations))}`,
  );
}

export function collectionOf<Name extends keyof Collections>(
  items: Items,
  name: Name,
): ReadonlyMap<string, Collections[Name]> {
  const collection = items.get(name);
  if (collection) return collection as ReadonlyMap<string, Collections[Name]>;
  throw fault('COLLECTION_UNKNOWN', `There is no collection "${name}".${didYouMean(name, items.keys())}`);
}
