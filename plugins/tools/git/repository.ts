import { readdir } from 'node:fs/promises';
import { devNull } from 'node:os';
import { relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { type ToolContext, text } from 'toolpack-runtime/plugin';
import { type Finished, runCommand } from '../shared/command.js';
import { environmentOf } from '../shared/environment.js';
import { contains, locateFolder } from '../shared/places.js';
import { roomForOutput } from '../shared/results.js';
import { withoutTerminalCodes } from '../shared/terminal-text.js';

export const repoParameter = text('The folder that paths start from, if not the workspace');

/** Set when this process was started by a git hook. They would send every command to that hook's repository. */
const REDIRECTION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;
const SETTINGS = [
  'core.quotePath=false',
  'color.ui=never',
  'core.fsmonitor=false',
  'diff.relative=false',
  'log.showSignature=false',
];

/** What git leaves in its folder while an operation waits. A rebase may leave the others' marks too. */
const UNFINISHED = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

interface GitOptions {
  readonly input?: string;
  /** Hooks are programs, so only a tool with the shell effect runs them. */
  readonly hooks?: boolean;
  /** How to get the rest of output that is cut. */
  readonly advice?: string;
}

export class Repository {
  static async open(context: ToolContext, folder?: string): Promise<Repository> {
    const repository = new Repository(context, (await locateFolder(context.workspace, folder)).real);
    // core.worktree can put the files anywhere, and paths would then start from there.
    const top = await repository.#top();
    if (top && !contains(top, repository.folder)) await context.workspace.resolve(top);
    return repository;
  }

  private constructor(
    private readonly context: ToolContext,
    private readonly folder: string,
  ) {}

  /** What git prints. A failure throws git's own words. */
  async git(args: readonly string[], options: GitOptions = {}): Promise<string> {
    const { exitCode, stdout, stderr } = await this.#run(args, options);
    const { advice = 'Ask for a smaller part.' } = options;
    if (exitCode === 0) return stdout.text(roomForOutput(this.context), advice).replace(/\n$/, '');
    const said = [stderr, stdout]
      .map((stream) => stream.text(roomForOutput(this.context) / 2, ''))
      .join('')
      .trim();
    const hint = said.includes('not a git repository')
      ? '\nIf the repository is in a subfolder, pass that as repo.'
      : '';
    throw new Error(`git ${args[0]} failed: ${withoutTerminalCodes(said)}${hint}`);
  }

  /** Like `git`, in turn with the session's other changes, since git fails rather than waits for its index. */
  change(args: readonly string[], options?: GitOptions): Promise<string> {
    return this.context.session.state('git.turns', () => pLimit(1))(() => this.git(args, options));
  }

  /** True in a repository that has no commit yet. */
  async isEmpty(): Promise<boolean> {
    return (await this.#run(['rev-parse', '--verify', '--quiet', 'HEAD'], {})).exitCode === 1;
  }

  /** A confined path as git takes it after `--`. A symlink stands for itself, as it does for git. */
  async path(path = '.'): Promise<string> {
    const real = await this.context.workspace.resolve(resolve(this.folder, path), { followLast: false });
    return relative(this.folder, real) || '.';
  }

  /** Like `path`, for commands that would otherwise read `[id].tsx` as a pattern. */
  async pathspec(path?: string): Promise<string> {
    return `:(literal)${await this.path(path)}`;
  }

  /** Switching branch rewrites the whole working tree, which may begin above the workspace. */
  async mustBeConfined(): Promise<void> {
    await this.context.workspace.resolve((await this.#top()) ?? this.folder);
  }

  /** A commit takes the whole index, with what the user staged above the workspace, where no tool shows it. */
  async mustHaveNothingStagedOutside(): Promise<void> {
    const { workspace } = this.context;
    const top = await this.#top();
    if (!top || (await workspace.resolve(top).catch(() => false))) return;
    const root = await workspace.resolve('.');
    const inside = relative(this.folder, contains(root, this.folder) ? root : this.folder) || '.';
    const args = ['diff', '--cached', '--name-only', '--', ':(top)', `:(exclude,literal)${inside}`];
    if (await this.git(args)) {
      throw new Error(
        `Nothing was committed: changes outside the workspace are staged too. To allow it, add ${top} to security.allowedPaths.`,
      );
    }
  }

  /** Throws if a commit of what is staged, or of the working tree, would add a conflict marker. */
  async mustAddNoConflict(from: 'index' | 'working tree'): Promise<void> {
    const marker = '^(<{7}|>{7})( |\r?$)';
    const cached = from === 'index' ? ['--cached'] : [];
    const linesOf = async (args: readonly string[]): Promise<string[]> => {
      const { stdout } = await this.#run(args, {});
      return stdout.text(stdout.length, '').split('\n').filter(Boolean);
    };
    // A file must be in both lists: diff also finds markers that are removed, and grep those committed long ago.
    const changed = await linesOf(['diff', cached[0] ?? 'HEAD', '--name-only', '--no-textconv', `-G${marker}`, '--']);
    if (changed.length === 0) return;
    const marked = await linesOf(['grep', ...cached, '--full-name', '-lE', marker, '--', ':(top)']);
    const files = changed.filter((file) => marked.includes(file)).join('\n');
    const advice = 'Resolve them first. If they belong there, use git_commit with allowConflictMarkers.';
    if (files)
      throw new Error(`Nothing was committed, because these files have conflict markers:\n${files}\n${advice}`);
  }

  /** The command that has stopped halfway, such as `merge`. */
  async unfinishedOperation(): Promise<string | undefined> {
    const names = await readdir(await this.git(['rev-parse', '--absolute-git-dir']));
    return Object.entries(UNFINISHED).find(([mark]) => names.includes(mark))?.[1];
  }

  /** Switches branch, and returns a note if that leaves commits of a detached head on no branch. */
  async switchTo(args: readonly string[]): Promise<string> {
    const left = !(await this.isEmpty()) && (await this.git(['rev-parse', '--short', 'HEAD']));
    // Unlike `checkout`, `switch` never takes its argument for a path. By default it would overwrite ignored files.
    await this.change(['switch', '--no-overwrite-ignore', ...args]);
    const unreached = [
      'rev-list',
      '--max-count=1',
      `${left}`,
      '--not',
      'HEAD',
      '--branches',
      '--tags',
      '--remotes',
      '--',
    ];
    return left && (await this.git(unreached))
      ? `\nCommit ${left} is now on no branch. To keep it, use git_branch_create with that startPoint.`
      : '';
  }

  /** Where the working tree begins, if there is one. */
  async #top(): Promise<string | undefined> {
    const { exitCode, stdout } = await this.#run(['rev-parse', '--show-toplevel'], {});
    return (exitCode === 0 && stdout.text(stdout.length, '').replace(/\n$/, '')) || undefined;
  }

  #run(args: readonly string[], { input, hooks }: GitOptions): Promise<Finished> {
    const inherited = Object.entries(environmentOf(this.context)).filter(([name]) => !REDIRECTION.test(name));
    const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LANGUAGE: 'en' };
    const settings = [...SETTINGS, ...(hooks ? [] : [`core.hooksPath=${devNull}`])].flatMap((setting) => [
      '-c',
      setting,
    ]);
    return runCommand(this.context, {
      file: 'git',
      purpose: 'git',
      args: [...settings, ...args],
      cwd: this.folder,
      env,
      input,
    });
  }
}

/** No branch, tag or commit starts with a dash, so such a name could only be taken for an option. */
export function revision(name: string): string {
  if (name === '' || name.startsWith('-')) throw new Error(`"${name}" is not the name of a branch or a commit.`);
  return name;
}
