import type { Session, ToolContext } from 'toolpack-runtime/plugin';

/** The variables that the session has set. */
export function overlayOf(session: Session): Map<string, string> {
  return session.state('tools.environment', () => new Map<string, string>());
}

/** What a child process gets: the host's variables without the runtime's keys, and then the session's own. */
export function environmentOf({ run, session }: ToolContext): Record<string, string> {
  return { ...run.use('secrets').scrub(run.use('host').env), ...Object.fromEntries(overlayOf(session)) };
}
