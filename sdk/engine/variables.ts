import { expandVariables, type Host, type Plugin } from 'toolpack-runtime/plugin';

/** They do it later, so that a variable that is not set costs only one server or database. */
const FILL_IN_THEMSELVES = ['mcp', 'db-tools', 'sessions', 'server', 'cluster'];

/** Only names in capitals, since a plugin's config may hold templates of its own, such as "Hello, ${name}". */
const VARIABLE = /\$?\$\{(?:env:\w+|[A-Z_][A-Z\d_]*)(?::-[^}]*)?\}/g;

/** Fills in the environment's variables in a string of a plugin's config. `$${NAME}` stays as `${NAME}`. */
export function fillIn(text: string, { manifest }: Plugin, env: Host['env']): string {
  if (FILL_IN_THEMSELVES.includes(manifest.name)) return text;
  return text.replace(VARIABLE, (found) => (found.startsWith('$$') ? found.slice(1) : expandVariables(found, env)));
}
