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
  `Write the file AGENTS.md at the top of this project.
1. Read the README and the build file, such as package.json. If there is an AGENTS.md or a CLAUDE.md, read it and keep what is still true.
2. Call your tool for writing files, with the path AGENTS.md. In under 40 lines, say what the project is, the exact commands to build and test it, where things are, and its conventions. Write only what you saw in the files.
You are done only when AGENTS.md is saved. Change no other file.`,
);

/** `words` are what follows the skill's name. */
export function skillPrompt({ name, text }: Skill, words: string): UserPart {
  return attachment(
    `The skill ${name}`,
    `Follow these instructions now. ${text.replaceAll('$ARGUMENTS', () => words)}`,
  );
}
