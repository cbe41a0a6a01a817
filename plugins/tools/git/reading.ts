import { flag, integer, number, object, options, text } from 'toolpack-runtime/plugin';
import { tool } from '../shared/pack.js';
import { Repository, repoParameter as repo, revision } from './repository.js';

const only = text('Only this file or folder');
const AS_TEXT = ['--no-color', '--no-ext-diff', '--no-textconv', '--relative'];

export const status = tool({
  name: 'git.status',
  description:
    'Show the branch and the changed files. Column 1 is staged and column 2 unstaged: M modified, A added, D deleted, R renamed, U in conflict, ? untracked.',
  effects: ['read'],
  parameters: options({ path: only, repo }),
  async execute({ path, repo }, context) {
    const repository = await Repository.open(context, repo);
    const args = ['status', '--short', '--branch', '--untracked-files=normal', '--', await repository.pathspec(path)];
    const report = await repository.git(args, { advice: 'Pass a path.' });
    const unfinished = await repository.unfinishedOperation();
    const lines = [report.includes('\n') ? report : `${report}\nNo changes: the working tree is clean.`];
    if (unfinished)
      lines.push(
        `A ${unfinished} is in progress. Resolve and stage any conflicts, then run git ${unfinished} --continue. --abort gives it up.`,
      );
    return lines.join('\n');
  },
});

export const diff = tool({
  name: 'git.diff',
  description: 'Show a unified diff: the unstaged changes, the staged ones, those since a ref, or one commit.',
  effects: ['read'],
  parameters: options({
    path: only,
    staged: flag('Show what the next commit would hold', { default: false }),
    ref: text('A branch, tag or commit to compare with, or a range such as main...HEAD'),
    commit: text('Show this commit, with its message'),
    repo,
  }),
  async execute({ path, staged, ref, commit, repo }, context) {
    const repository = await Repository.open(context, repo);
    if (commit && (ref || staged)) throw new Error('Give commit without ref or staged.');
    if (commit) return showCommit(repository, commit, path);
    // Outside a repository, git diff would compare two paths instead, and print its whole manual.
    await repository.git(['rev-parse', '--git-dir']);
    const args = ['diff', ...AS_TEXT, ...(staged ? ['--cached'] : []), ...(ref ? [commitName(ref)] : [])];
    const patch = await repository.git([...args, '--', await repository.pathspec(path)], { advice: 'Pass a path.' });
    if (patch) return `${patch}\n`;
    return ref ? `No changes against ${ref}.` : `No ${staged ? 'staged' : 'unstaged'} changes.`;
  },
});

async function showCommit(repository: Repository, name: string, path?: string): Promise<string> {
  const commit = await repository.git(['rev-parse', '--verify', `${commitName(name)}^{commit}`]);
  const header = await repository.git(['show', '--no-patch', '--format=medium', '--date=short', commit, '--']);
  const args = ['show', ...AS_TEXT, '--format=', '--first-parent', '-m', commit, '--', await repository.pathspec(path)];
  return `${header}\n\n${await repository.git(args, { advice: 'Pass a path.' })}\n`;
}

/** With a colon it would name a file or a folder, which may lie outside the workspace. */
function commitName(ref: string): string {
  if (ref.includes(':')) throw new Error(`"${ref}" is not the name of a commit. Give a file as path.`);
  return revision(ref);
}

export const log = tool({
  name: 'git.log',
  description: 'List commits, newest first, with hash, date, author and subject.',
  effects: ['read'],
  parameters: options({
    maxCount: number('The most commits to list', { minimum: 1, maximum: 10_000, default: 10 }),
    path: text('Only commits that changed this file or folder'),
    skip: integer('Leave out this many of the newest', { minimum: 0 }),
    repo,
  }),
  async execute({ maxCount, path, skip = 0, repo }, context) {
    const repository = await Repository.open(context, repo);
    if (await repository.isEmpty()) return 'No commits yet.';
    const args = ['log', `--max-count=${Math.floor(maxCount)}`, `--skip=${skip}`, '--format=%h %as %an: %s', '--'];
    if (path) args.push(await repository.pathspec(path));
    return (await repository.git(args, { advice: 'Page with maxCount and skip.' })) || 'No commits match.';
  },
});

export const blame = tool({
  name: 'git.blame',
  description: 'Show the commit, author and date that last changed each line of a file.',
  effects: ['read'],
  parameters: object(
    { path: text('The file') },
    {
      startLine: integer('The first line, from 1', { minimum: 1 }),
      endLine: integer('The last line', { minimum: 1 }),
      repo,
    },
  ),
  async execute({ path, startLine, endLine, repo }, context) {
    const repository = await Repository.open(context, repo);
    if (await repository.isEmpty()) return 'No commits yet.';
    const range = startLine || endLine ? [`-L${startLine ?? 1},${endLine ?? ''}`] : [];
    const args = ['blame', '--no-textconv', '--date=short', ...range, '--', await repository.path(path)];
    return (await repository.git(args, { advice: 'Pass startLine and endLine.' })) || `${path} is empty.`;
  },
});

export const branchList = tool({
  name: 'git.branch_list',
  description: 'List the branches, most recently changed first. * marks the current one.',
  effects: ['read'],
  parameters: options({ remote: flag('Also list remote-tracking branches', { default: false }), repo }),
  async execute({ remote, repo }, context) {
    const repository = await Repository.open(context, repo);
    const args = [
      'branch',
      '--list',
      '--no-color',
      '--no-column',
      '--sort=-committerdate',
      ...(remote ? ['--all'] : []),
    ];
    const branches = await repository.git(args, { advice: 'Run git branch with a pattern.' });
    return branches || `* ${await repository.git(['branch', '--show-current'])} (no commits yet)`;
  },
});
