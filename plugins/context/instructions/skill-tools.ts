import { defineTool, integer, object, type ToolDefinition, text, type Workspace } from 'toolpack-runtime/plugin';
import type { TextSearch } from '../shared/text-search.js';
import { guidanceIn, type Skill, type Skills } from './skills.js';

const name = text('Lower case letters, digits and single hyphens', {
  pattern: '^[a-z0-9]+(-[a-z0-9]+)*$',
  maxLength: 64,
});
const description = text('What the skill does, and when to use it', { pattern: '\\S', maxLength: 1024 });
const instructions = text('The instructions, in Markdown', { minLength: 1, maxLength: 60_000 });

export const listing = (skills: readonly Skill[]): string =>
  skills.map((skill) => `- ${skill.name}: ${skill.description.slice(0, 1024).replace(/\s+/g, ' ')}`).join('\n');

export function skillTools(skillsOf: (workspace: Workspace) => Skills): ToolDefinition[] {
  const tools = [
    defineTool({
      name: 'skill.list',
      description: 'List the skills of the workspace.',
      effects: ['read'],
      parameters: object({}),
      async execute(_args, { workspace }) {
        const { skills, problems } = await skillsOf(workspace).offered();
        return [listing(skills) || 'There are no skills.', ...problems].join('\n');
      },
    }),
    defineTool({
      name: 'skill.search',
      description: 'Find skills by keywords.',
      effects: ['read'],
      parameters: object({ query: text('') }, { limit: integer('', { minimum: 1, default: 5 }) }),
      async execute({ query, limit }, { workspace, run }) {
        const textSearch: TextSearch = run.use('textSearch');
        const search = await textSearch.index((await skillsOf(workspace).offered()).skills);
        return (
          listing(
            search(query)
              .slice(0, limit)
              .map(({ document }) => document),
          ) || 'No skill matches.'
        );
      },
    }),
    defineTool({
      name: 'skill.read',
      description: "Read a skill's instructions. Do so before a task that the skill describes.",
      effects: ['read'],
      parameters: object({ name: text('') }),
      execute: async (args, { workspace }) => guidanceIn(await skillsOf(workspace).get(args.name)),
    }),
    defineTool({
      name: 'skill.create',
      description: 'Save instructions as a new skill, for later tasks in this workspace.',
      effects: ['write'],
      parameters: object({ name, description, instructions }),
      execute: async (args, { workspace }) =>
        `Wrote ${await skillsOf(workspace).create(args.name, args.description, args.instructions)}`,
    }),
    defineTool({
      name: 'skill.update',
      description: "Replace a skill's description, its instructions or both.",
      effects: ['write'],
      parameters: object({ name: text('') }, { description, instructions }),
      execute: async (args, { workspace }) => `Wrote ${await skillsOf(workspace).update(args.name, args)}`,
    }),
  ];
  return tools.map((tool) => ({ ...tool, category: 'productivity', core: tool.name === 'skill.read' }));
}
