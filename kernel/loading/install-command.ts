/** The ranges of package.json, by name. The build defines it. */
declare const PACKAGE_RANGES: Readonly<Record<string, string>>;

/** The command that installs these packages in the versions that the runtime works with. */
export function installCommand(names: readonly string[]): string {
  // A feature that needs a package of one of these scopes needs the others too.
  const scopes = names.flatMap((name) => /^@(ast-grep|temporalio)\//.exec(name)?.[0] ?? []);
  const siblings = Object.keys(PACKAGE_RANGES).filter((name) => scopes.some((scope) => name.startsWith(scope)));
  const withRange = (name: string): string => (PACKAGE_RANGES[name] ? `${name}@${PACKAGE_RANGES[name]}` : name);
  return `npm install ${[...new Set([...names, ...siblings])].map(withRange).join(' ')}`;
}
