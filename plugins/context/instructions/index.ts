import type { Run, Workspace } from 'toolpack-runtime/plugin';
import { definePlugin, lineageOf, list, oncePer, options, STAGE, text } from 'toolpack-runtime/plugin';
import { SHORTENING } from '../shared/stages.js';
import { ProjectFiles } from './project-files.js';
import { listing, skillTools } from './skill-tools.js';
import { guidanceIn, Skills } from './skills.js';

declare module 'toolpack-runtime/plugin' {
  interface Services {
    skills: {
      /** Those that a person may start. `text` is what the model is to read. */
      list(workspace: Workspace): Promise<{ name: string; description: string; text: string }[]>;
    };
  }
}

const MOST_SKILLS_SHOWN = 100;

const rootOf = (run: Run): Run => lineageOf(run).at(-1) ?? run;

export default definePlugin({
  manifest: {
    name: 'instructions',
    version: '1.0.0',
    apiVersion: 1,
    description: "Gives the model the project's AGENTS.md files and its skills",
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
    ctx.provide('skills', {
      async list(workspace: Workspace) {
        const skills = (await skillsOf(workspace).all()).skills.filter((skill) => !skill.isForModels);
        return skills.map((skill) => ({ name: skill.name, description: skill.description, text: guidanceIn(skill) }));
      },
    });

    const filesOf = oncePer((run: Run) => new ProjectFiles(run, ctx.log));
    // Read once for a run and its children, so that the prompt stays the same from round to round.
    const skillListOf = oncePer(async (run: Run): Promise<string> => {
      if (!run.tools.some(({ name }) => name === 'skill.read')) return '';
      const { skills, problems } = await skillsOf(run.use('workspace')).offered();
      for (const problem of problems) ctx.log.warn(problem);
      if (skills.length === 0) return '';
      const more = skills.length > MOST_SKILLS_SHOWN ? '\nThere are more: use skill_search.' : '';
      return `When a task fits one of these skills, read it with skill_read first:\n${listing(skills.slice(0, MOST_SKILLS_SHOWN))}${more}`;
    });

    ctx.tap('toolExecute', (call, run) => filesOf(rootOf(run)).noteCall(call));
    ctx.tap(
      'modelRequest',
      async (request, run) => {
        if (run.purpose === 'summary') return undefined;
        const first = rootOf(run);
        const [files, skills] = [await filesOf(first).describe(), await skillListOf(first)];
        const guidance = run.use('secrets').redact([...files, skills].filter(Boolean).join('\n\n'));
        const tools = skills ? request.tools : request.tools.filter(({ name }) => name !== 'skill.read');
        return { ...request, tools, system: [request.system, guidance].filter(Boolean).join('\n\n') };
      },
      { stage: STAGE.early },
    );
    ctx.tap(
      'modelRequest',
      async (request, run) => ({
        ...request,
        entries: await filesOf(rootOf(run)).insertInto(request.entries),
      }),
      { stage: SHORTENING.done },
    );
  },
});
