import type { UserPart } from '../../plugins/agents/shared/records.js';

export interface Skill {
  readonly name: string;
  readonly description: string;
  readonly text: string;
}

/** Text that goes with a message. The chat shows only its title. */
export const attachment = (title: string, text: string): UserPart => ({ type: 'text', text: `[${title}]\n${text}` });

export const INIT_PROMPT = attachment(
  'How to write AGENTS.md',
  `Write the file AGENTS.md at the top of this project. Coding agents will read it before every task.
First read the README, the build files and a source file or two. If AGENTS.md or CLAUDE.md exists, read it and keep what is still true.
Then write the file, in under 40 lines: what the project is, the exact commands to build, test and lint it, where things are, and its conventions.
Write only what you saw in the files, and change no other file.`,
);

/** `words` are what follows the skill's name. */
export function skillPrompt({ name, text }: Skill, words: string): UserPart {
  return attachment(
    `The skill ${name}`,
    `Follow these instructions now. ${text.replaceAll('$ARGUMENTS', () => words)}`,
  );
}
