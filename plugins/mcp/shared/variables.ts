// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the syntax of config values
import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { expandVariables, type Host } from 'toolpack-runtime/plugin';

export interface Surroundings {
  readonly host: Host;
  readonly workspaceRoot: string;
}

export const homeOf = ({ env }: Host): string => env.HOME || env.USERPROFILE || homedir();

/** Fills in environment variables, and the variables that editors have. */
export function fillVariables(text: string, { host, workspaceRoot }: Surroundings): string {
  const [editorOnly] = /\$\{(command|config|file):[^-}][^}]*\}/.exec(text) ?? [];
  if (editorOnly) throw new Error(`Only an editor can fill in ${editorOnly}. Use an environment variable there.`);
  const plain = text
    .replaceAll('${/}', '${pathSeparator}')
    .replace(/\$\{workspaceFolder:[^-}][^}]*\}/g, '${workspaceFolder}')
    .replace(/\$\{input:([^-}][^}]*)\}/g, (_whole, id: string) => `\${${id.replace(/\W/g, '_').toUpperCase()}}`)
    .replace(/(?<!\$)\{env:\w+\}/g, '$$$&');
  return expandVariables(plain, {
    workspaceFolder: workspaceRoot,
    workspaceRoot,
    workspaceFolderBasename: basename(workspaceRoot),
    CLAUDE_PROJECT_DIR: workspaceRoot,
    cwd: host.cwd,
    userHome: homeOf(host),
    pathSeparator: sep,
    ...host.env,
  });
}

/** Also takes `$NAME`, as a word of its own and only if it is set, since a password may look like that. */
export function fillValue(text: string, surroundings: Surroundings): string {
  const braced = text.replace(/(?<=^|\s)\$([A-Z_][A-Z\d_]*)(?=$|[\s/:])/g, (whole, name: string) =>
    Object.hasOwn(surroundings.host.env, name) ? `\${${name}}` : whole,
  );
  return fillVariables(braced, surroundings);
}

/** Also takes a leading `~`. */
export function fillPath(text: string, surroundings: Surroundings): string {
  return fillVariables(text.replace(/^~(?=$|[\\/])/, '${userHome}'), surroundings);
}
