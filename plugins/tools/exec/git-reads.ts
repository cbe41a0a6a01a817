import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** Only these, since others write (--output), run programs (--ext-diff) or read any file (--no-index, -O). */
const OPTION =
  /^(--|-\d+|-[sbpwn]|-[nU]\d+|--(short|branch|porcelain|cached|staged|stat|shortstat|numstat|name-only|name-status|oneline|graph|decorate|all|patch|no-patch|no-color|follow|reverse|no-merges)|--(max-count|since|until|author|grep)=[\w.-]+)$/;
/** A revision or a path that stays below the folder, with nothing in it that a shell would act on. */
const NAME = /^(?!(.*[/:])?\.\.(\/|$))[\w.][\w./~-]*\^?$/;
const LISTS_BRANCHES = /^git branch( (-[arv]|-vv|--all|--list|--show-current))*$/;

function isGitRead(command: string): boolean {
  const [program, verb = '', ...rest] = command.split(' ');
  if (program !== 'git' || !/^(status|diff|log|show)$/.test(verb)) return LISTS_BRANCHES.test(command);
  return rest.every((word) => OPTION.test(word) || NAME.test(word));
}

/** Whether a line only looks at the repository whose top is `root`. One that begins above it holds more than the workspace. */
export function onlyReadsGit(line: string, root: string): boolean {
  return line.split(/&&|;/).every((command) => isGitRead(command.trim())) && existsSync(join(root, '.git'));
}
