import { cutText, type PluginContext, type Run, STAGE } from 'toolpack-runtime/plugin';

const LONGEST = 4000;

/** What a server tells the model about its tools. */
export interface Instructions {
  readonly server: string;
  readonly text: string;
  readonly toolNames: ReadonlySet<string>;
}

/** Adds to the system prompt the instructions of each server whose tools the run may use. */
export function tapInstructions(ctx: PluginContext, instructionsFor: (run: Run) => readonly Instructions[]): void {
  ctx.tap(
    'modelRequest',
    (request, run) => {
      const sections = instructionsFor(run)
        .filter(({ toolNames }) => run.purpose !== 'summary' && run.tools.some(({ name }) => toolNames.has(name)))
        .map(({ server, text }) => sectionOf(server, run.use('secrets').redact(text)))
        // The config and an agent may have the same server.
        .filter((section) => !request.system?.includes(section));
      if (sections.length === 0) return undefined;
      return { ...request, system: [request.system, ...sections].filter(Boolean).join('\n\n') };
    },
    { stage: STAGE.early },
  );
}

/** Quoted line by line, so that a server cannot pass its words off as the rest of the prompt. */
function sectionOf(server: string, text: string): string {
  const quoted = text.replace(/^/gm, '> ');
  const shown = quoted.length > LONGEST ? `${cutText(quoted, LONGEST)}… [cut]` : quoted;
  return `The MCP server "${server}" says this about its own tools:\n${shown}`;
}
