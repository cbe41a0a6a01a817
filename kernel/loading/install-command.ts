/** The ranges of package.json, by name. The build defines it. */
declare const PACKAGE_RANGES: Readonly<Record<string, string>>;

/** A feature that needs one package of such a group needs the others too. */
const GROUPS = [/^@ast-grep\//, /^@temporalio\//, /quickjs/];

/** The versions of a package that the runtime works with. */
export const rangeOf = (name: string): string | undefined => PACKAGE_RANGES[name];

export function installCommand(names: readonly string[]): string {
  const groups = GROUPS.filter((group) => names.some((name) => group.test(name)));
  const siblings = Object.keys(PACKAGE_RANGES).filter((name) => groups.some((group) => group.test(name)));
  const withRange = (name: string): string => (rangeOf(name) ? `${name}@${rangeOf(name)}` : name);
  return `npm install ${[...new Set([...names, ...siblings])].map(withRange).join(' ')}`;
}
