import { oneLine } from '../terminal.js';
import type { Layout } from './layout.js';
import type { Skill } from './prompts.js';

const COMMANDS = [
  ['/new', 'Begin another conversation'],
  ['/resume [NUMBER]', 'Go back to an earlier one'],
  ['/compact [HINT]', 'Summarise the conversation so far'],
  ['/retry', 'Try the last turn again'],
  ['/diff', "Show the last turn's changes to files"],
  ['/undo', 'Take them back'],
  ['/redo', 'Put back what was undone'],
  ['/init [HINT]', 'Write an AGENTS.md for this project'],
  ['/mode [NAME]', 'List the modes, or take one'],
  ['/model [PROVIDER] [ID]', 'List the models, or take one'],
  ['/tools [WORD]', 'List the tools of this mode'],
  ['/plugins', 'List the plugins'],
  ['/reload [NAME]', 'Read the config and the plugins again'],
  ['/config', 'Show where each setting comes from'],
  ['/help', 'Show this'],
  ['/exit', 'Leave'],
] as const;

const KEYS = [
  ['Enter', 'Send, or steer the running turn'],
  ['@FILE', 'Attach a file or an image'],
  ['!COMMAND', 'Run a shell command yourself'],
  ['Tab', 'Complete a file or a command'],
  ['Ctrl+J', 'New line, as Alt+Enter'],
  ['Up, Down', 'Earlier input'],
  ['Esc', 'Interrupt, as Ctrl+C'],
  ['Ctrl+S', 'Show the settings'],
  ['Ctrl+D', 'Leave'],
] as const;

/** Each with its slash. */
export function commandNames(skills: readonly Skill[]): string[] {
  return [
    ...new Set([...COMMANDS.map(([usage]) => usage.replace(/ .*/, '')), ...skills.map(({ name }) => `/${name}`)]),
  ];
}

export function helpRows(skills: readonly Skill[], layout: Layout): string[] {
  const pairs = skills.map(({ name, description }) => [`/${name}`, oneLine(description, 100)] as const);
  return [
    ...layout.section('Commands', COMMANDS),
    ...(pairs.length > 0 ? ['', ...layout.section('Skills', pairs)] : []),
    '',
    ...layout.section('Keys', KEYS),
  ];
}
