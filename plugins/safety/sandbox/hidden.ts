import { join } from 'node:path';
import { looksSecret } from 'toolpack-runtime/plugin';

/** Where common programs keep logins, from the home folder. */
const CREDENTIALS = [
  ...['.ssh', '.gnupg', '.netrc', '.git-credentials', '.password-store', '.pki', '.local/share/keyrings'],
  ...['.aws', '.azure', '.kube', '.docker', '.oci', '.terraform.d', '.vault-token', '.pgpass', '.my.cnf'],
  ...['gh', 'glab-cli', 'gcloud', 'git/credentials', 'op', 'rclone', 'netlify'].map((name) => `.config/${name}`),
  ...['.npmrc', '.yarnrc.yml', '.pypirc', '.gem/credentials', '.cargo/credentials', '.cargo/credentials.toml'],
  ...['.m2/settings.xml', '.gradle/gradle.properties', '.cache/huggingface/token'],
  ...['.toolpack', '.claude', '.claude.json', '.codex', '.gemini', '.pi'],
  ...['.bash_history', '.zsh_history', '.mozilla', '.config/google-chrome', '.config/chromium'],
  ...['Library/Keychains', 'Library/Cookies', 'Library/Application Support'],
];

export const credentialsIn = (home: string): string[] => CREDENTIALS.map((name) => join(home, name));

export const MACHINE_SECRETS: readonly string[] = ['/run', '/etc/shadow', '/etc/ssh', '/etc/ssl/private'];

/** A SQLite file with its side files, or a folder that holds them. */
export const filesOfStore = (path: string): string[] => ['', '-wal', '-shm', '-journal'].map((end) => path + end);

const FOR_TENANTS = /^(PATH|LANG|LANGUAGE|LC_\w+|TERM|TZ|(GIT_|MAN)?(PAGER|EDITOR)|VISUAL|GIT_TERMINAL_PROMPT)$/;

/** Whether a command goes without one of the host's variables. */
export function isWithheld(name: string, value: string, isTenant: boolean): boolean {
  if (isTenant) return !FOR_TENANTS.test(name);
  // GIT_CONFIG_KEY_0 names a setting, and git fails without it.
  return looksSecret(name.replace(/^GIT_CONFIG_KEY/, ''), value);
}
