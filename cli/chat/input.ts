/** Something that the person has entered. */
export type Input = { readonly text: string } & (
  | { readonly kind: 'message'; readonly name?: undefined }
  | { readonly kind: 'shell'; readonly name?: undefined; readonly command: string }
  | { readonly kind: 'command'; readonly name: string; readonly rest: string }
);

const SETUP_COMMANDS = ['mode', 'model', 'tools', 'plugins', 'reload', 'config'] as const;
export type SetupCommand = (typeof SETUP_COMMANDS)[number];

export const isSetupCommand = (name: string): name is SetupCommand => SETUP_COMMANDS.some((known) => known === name);

/** A first word with a second slash is a path, as in /etc/hosts, and `![` begins an image in Markdown. */
export function parseInput(text: string): Input {
  const [, command] = /^\s*!(?!\[)(.*)$/s.exec(text) ?? [];
  if (command !== undefined) return { kind: 'shell', text, command: command.trim() };
  const [, name, rest = ''] = /^\s*\/(?!\*)([^\s/]*)(\s.*)?$/s.exec(text) ?? [];
  if (name !== undefined) return { kind: 'command', text, name: name.toLowerCase(), rest: rest.trim() };
  return { kind: 'message', text };
}

/** Whether it could get in the way of a running turn. */
export const waitsForTurn = ({ name = '' }: Input): boolean =>
  !isSetupCommand(name) && name !== 'help' && name !== 'diff';
