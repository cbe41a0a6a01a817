import { flag, object, text } from 'toolpack-runtime/plugin';
import { tool } from '../shared/pack.js';
import { Repository, repoParameter as repo, revision } from './repository.js';

/** Hooks often stash unstaged work while they run a test suite, and one that is ended early may not put it back. */
const COMMIT_TIMEOUT_MS = 600_000;

export const add = tool({
  name: 'git.add',
  description: 'Stage the changes to a file or folder, deletions included.',
  effects: ['write'],
  parameters: object({ path: text('One path, not a pattern. "." stages everything', { minLength: 1 }) }, { repo }),
  async execute({ path, repo }, context) {
    const repository = await Repository.open(context, repo);
    const args = ['add', '--verbose', '--', await repository.pathspec(path)];
    return (await repository.change(args, { advice: 'See git_status.' })) || `Nothing new to stage in ${path}`;
  },
});

export const commit = tool({
  name: 'git.commit',
  description: "Commit what is staged. Runs the repository's hooks.",
  effects: ['write', 'shell'],
  timeoutMs: COMMIT_TIMEOUT_MS,
  parameters: object(
    { message: text('The commit message', { minLength: 1 }) },
    { allowConflictMarkers: flag(''), repo },
  ),
  async execute({ message, allowConflictMarkers, repo }, context) {
    const repository = await Repository.open(context, repo);
    await repository.mustHaveNothingStagedOutside();
    if (!allowConflictMarkers) await repository.mustAddNoConflict('index');
    return repository.change(['commit', '--cleanup=whitespace', '--file=-'], {
      input: message,
      hooks: true,
      advice: '',
    });
  },
});

export const branchCreate = tool({
  name: 'git.branch_create',
  description: 'Create a branch. Fails if it exists.',
  effects: ['write'],
  parameters: object(
    { name: text('The new branch') },
    {
      checkout: flag('Also switch to it', { default: false }),
      startPoint: text('A branch, tag or commit. Default: the current commit'),
      repo,
    },
  ),
  async execute({ name, checkout, startPoint, repo }, context) {
    const names = [name, ...(startPoint ? [startPoint] : [])].map(revision);
    const repository = await Repository.open(context, repo);
    if (!checkout && !startPoint && (await repository.isEmpty())) {
      throw new Error('A branch needs a commit, and there is none yet. Pass checkout to make the first commit on it.');
    }
    if (checkout && startPoint) await repository.mustBeConfined();
    if (checkout) return `Created and switched to ${name}${await repository.switchTo(['--create', ...names])}`;
    await repository.change(['branch', '--', ...names]);
    return `Created ${name}`;
  },
});

export const checkout = tool({
  name: 'git.checkout',
  description: 'Switch to a branch. Never restores files, and fails rather than lose uncommitted work.',
  effects: ['write'],
  parameters: object({ branch: text('The branch') }, { detach: flag('Go to a tag or a commit instead'), repo }),
  async execute({ branch, detach, repo }, context) {
    const repository = await Repository.open(context, repo);
    await repository.mustBeConfined();
    const note = await repository.switchTo([...(detach ? ['--detach'] : []), revision(branch)]);
    return `Switched to ${branch}${note}`;
  },
});
