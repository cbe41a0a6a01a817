const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

/**
 * Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. Throws on a variable that is unset and has no default.
 * @example const url = expandVariables(config.url, ctx.use('host').env);
 */
export function expandVariables(text: string, env: Readonly<Record<string, string | undefined>>): string {
  return text.replace(VARIABLE, (_whole, name: string, fallback?: string) => {
    const value = fallback === undefined ? env[name] : env[name] || fallback;
    if (value === undefined) throw new Error(`The environment variable ${name} is not set.`);
    return value;
  });
}
