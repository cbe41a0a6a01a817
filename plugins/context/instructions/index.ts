import type { Run, Workspace } from 'toolpack-runtime/plugin';
import { definePlugin, lineageOf, list, messageOf, oncePer, options, STAGE, text } from 'toolpack-runtime/plugin';
import { readDocument } from './documents.js';
import { listing, skillTools } from './skill-tools.js';
import { Skills } from './skills.js';

const MOST_SKILLS_SHOWN = 100;

export default definePlugin({
  manifest: {
    name: 'instructions',
    version: '1.0.0',
    apiVersion: 1,
    description: "Gives the model the workspace's AGENTS.md and its skills",
    requires: { workspace: '*', secrets: '*' },
    configSchema: options({
      skillFolders: list('Where skills are, relative to the workspace. New ones go in the first', text(''), {
        minItems: 1,
        default: ['.agents/skills', '.claude/skills'],
      }),
    }),
  },
  setup(ctx, { skillFolders }) {
    const skillsOf = (workspace: Workspace): Skills => new Skills(workspace, skillFolders);
    for (const tool of skillTools(skillsOf)) ctx.add('tools', tool);

    // Read once for a run and its children, so that the prompt stays the same from round to round.
    const guidanceOf = oncePer(async (run: Run): Promise<string> => {
      const workspace = run.use('workspace');
      const agents = await readDocument(workspace, '.', 'AGENTS.md').catch((error: unknown) =>
        ctx.log.warn(messageOf(error)),
      );
      const canRead = run.tools.some(({ name }) => name === 'skill.read');
      const { skills = [], problems = [] } = canRead ? await skillsOf(workspace).all() : {};
      for (const problem of problems) ctx.log.warn(problem);

      const more = skills.length > MOST_SKILLS_SHOWN ? '\nThere are more: use skill.search.' : '';
      const parts = [
        agents?.text && `The workspace's AGENTS.md says:\n\n${agents.text}`,
        skills.length > 0 &&
          `When a task fits one of these skills, read it with skill.read first:\n${listing(skills.slice(0, MOST_SKILLS_SHOWN))}${more}`,
      ];
      return run.use('secrets').redact(parts.filter(Boolean).join('\n\n'));
    });

    ctx.tap(
      'modelRequest',
      async (request, run) => {
        const guidance = run.purpose === 'summary' ? '' : await guidanceOf(lineageOf(run).at(-1) ?? run);
        return guidance ? { ...request, system: [request.system, guidance].filter(Boolean).join('\n\n') } : undefined;
      },
      { stage: STAGE.early },
    );
  },
});
