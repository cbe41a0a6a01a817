/** On first use, and without a promise, because adding a tool takes effect at once. The build replaces this file. */
export function loadConverter<Module>(name: string): Module {
  return process.getBuiltinModule('node:module').createRequire(import.meta.url)(name);
}
