import type { Session, ToolContext } from 'toolpack-runtime/plugin';

/** The variables that the session has set. */
export function overlayOf(session: Session): Map<string, string> {
  return session.state('tools.environment', () => new Map<string, string>());
}

/** What a child process gets: the host's variables without the runtime's keys, and then the session's own. */
export function environmentOf({ run, session }: ToolContext): Record<string, string> {
  return { ...run.use('secrets').scrub(run.use('host').env), ...Object.fromEntries(overlayOf(session)) };
}

/**
 * Nobody is there to type. Git goes on with the message or the plan that it has, and other programs that need an editor
 * fail rather than seem to have succeeded.
 */
const UNATTENDED = {
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GIT_PAGER: 'cat',
  PAGER: 'cat',
  MANPAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
};

/** What a command gets. The session can still set any of these itself. */
export function unattendedEnvironmentOf(context: ToolContext): Record<string, string> {
  return { ...environmentOf(context), ...UNATTENDED, ...Object.fromEntries(overlayOf(context.session)) };
}
