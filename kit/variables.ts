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

const SECRET_NAME = /secret|token(?!iz)|passw|credential|apikey|(^|_)(key|pass|pat|auth|dsn)(_|$)|_pwd(_|$)/i;
const URL_WITH_PASSWORD = /:\/\/[^/\s:]*:[^/\s]*@/;

/**
 * Whether an environment variable is named like a key, a token or a password, or holds a URL with a password.
 * @example const shown = looksSecret(name, value) ? '[hidden]' : value;
 */
export function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(value);
}
