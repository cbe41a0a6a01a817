/**
 * The application's own data for one request, such as who is asking. Augment it to give every tool its type.
 * @example
 * declare module 'toolpack-runtime' {
 *   interface RunContext { userId: string }
 * }
 */
// biome-ignore lint/suspicious/noEmptyInterface: filled by augmentation
export interface RunContext {}

/** A context as it is read: a field that `RunContext` does not declare is `unknown`. */
export type AnyContext = RunContext & Readonly<Record<string, unknown>>;
