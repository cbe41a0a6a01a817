import type { AgentEvent, AgentEventType } from '../../plugins/agents/shared/events.js';
import { Topics } from '../../plugins/agents/shared/topics.js';

export type Unsubscribe = () => void;

export type BusEventHandler<Type extends string = AgentEventType> = (
  event: Type extends AgentEventType ? AgentEvent<Type> : AgentEvent,
) => unknown;

export interface EventBus {
  on<Type extends AgentEventType | (string & {})>(
    type: Type | readonly Type[],
    handler: BusEventHandler<NoInfer<Type>>,
  ): Unsubscribe;
  once<Type extends AgentEventType | (string & {})>(type: Type, handler: BusEventHandler<NoInfer<Type>>): Unsubscribe;
  onAny(handler: BusEventHandler): Unsubscribe;
  /** Reaches this client's own handlers only. */
  emit(event: AgentEvent): void;
}

type Handler = (event: never) => unknown;

const ANY = '*';

export class Bus implements EventBus {
  #handlers = new Topics<Handler>();

  readonly on = (type: string | readonly string[], handler: Handler): Unsubscribe => {
    const removals = [type].flat().map((each) => this.#handlers.add(each, (event) => handler(event)));
    return () => {
      for (const remove of removals) remove();
    };
  };

  readonly onAny = (handler: Handler): Unsubscribe => this.on(ANY, handler);

  readonly once = (type: string, handler: Handler): Unsubscribe => {
    const stop = this.on(type, (event) => {
      stop();
      return handler(event);
    });
    return stop;
  };

  readonly emit = (event: AgentEvent): void => {
    for (const handler of this.handlersOf(event.type)) safely(handler, event as never);
  };

  handlersOf(type: string): Handler[] {
    return [...this.#handlers.of(type), ...this.#handlers.of(ANY)];
  }

  clear(): void {
    this.#handlers = new Topics();
  }
}

/** A handler that fails is the application's fault, and must harm neither the turn nor the other handlers. */
export function safely<Value>(handler: (value: Value) => unknown, value: Value): void {
  const report = (error: unknown): void => console.error('An AgentX handler failed:', error);
  try {
    const outcome = handler(value) as Promise<unknown> | undefined;
    if (typeof outcome?.catch === 'function') outcome.catch(report);
  } catch (error) {
    report(error);
  }
}
