import { expandVariables, type Host, messageOf, type Plugin } from 'toolpack-runtime/plugin';

/** These plugins fill in variables later, so that a variable that is not set costs only one server or database. */
const FILL_IN_THEMSELVES = ['mcp', 'db-tools', 'sessions', 'server', 'cluster'];

/** Only names in capitals, since a plugin's config may hold templates of its own, such as "Hello, ${name}". */
const VARIABLE = /\$?\$\{(?:env:\w+|[A-Z_][A-Z\d_]*)(?::-[^}]*)?\}/g;

const IN_DATA_FILE = /\.(jsonc?|ya?ml)(,|$)/i;

/** Fills in the environment's variables in a string of a plugin's config. `$${NAME}` stays as `${NAME}`. */
export function fillIn(text: string, { manifest }: Plugin, origin: string, env: Host['env']): string {
  if (FILL_IN_THEMSELVES.includes(manifest.name)) return text;
  return text.replace(VARIABLE, (found) => {
    try {
      return found.startsWith('$$') ? found.slice(1) : expandVariables(found, env);
    } catch (error) {
      const problem = `${messageOf(error)} For the text itself, write $${found}.`;
      if (IN_DATA_FILE.test(origin)) throw new Error(problem);
      // Code can read the environment by itself, so there it may well be a template or a shell script.
      process.emitWarning(`"${manifest.name}" (${origin}): ${problem}`, 'ConfigWarning');
      return found;
    }
  });
}
