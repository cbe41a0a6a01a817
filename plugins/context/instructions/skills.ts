import { randomUUID } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { didYouMean, isRecord, messageOf, type Workspace } from 'toolpack-runtime/plugin';
import { type Document, namesIn, readDocument } from './documents.js';

export interface Skill {
  readonly name: string;
  readonly description: string;
  readonly instructions: string;
  readonly path: string;
  readonly isForPeople: boolean;
  readonly isForModels: boolean;
  /** The YAML as written, so that an update keeps the fields and comments that it does not touch. */
  readonly frontMatter: string;
  readonly lineEnding: string;
}

/** What a model reads of a skill. */
export const guidanceIn = ({ path, instructions }: Skill): string =>
  `Files that this skill names are relative to ${dirname(path)}\n\n${instructions}`;

/** The skills of a workspace, in the Agent Skills layout: `FOLDER/NAME/SKILL.md`, with YAML front matter. */
export class Skills {
  constructor(
    private readonly workspace: Workspace,
    private readonly folders: readonly string[],
  ) {}

  /** A name that two folders hold goes to the first. */
  async all(): Promise<{ skills: Skill[]; problems: string[] }> {
    const skills = new Map<string, Skill>();
    const problems: string[] = [];
    const note = (error: unknown): [] => {
      problems.push(messageOf(error));
      return [];
    };
    for (const folder of this.folders) {
      for (const name of await namesIn(this.workspace, folder).catch(note)) {
        try {
          const document = await readDocument(this.workspace, join(folder, name), 'SKILL.md');
          const skill = document && (await parse(name, document));
          if (skill && !skills.has(skill.name)) skills.set(skill.name, skill);
        } catch (error) {
          note(error);
        }
      }
    }
    return { skills: [...skills.values()], problems };
  }

  /** Without those that only a person may start. */
  async offered(): Promise<{ skills: Skill[]; problems: string[] }> {
    const { skills, problems } = await this.all();
    return { skills: skills.filter((skill) => !skill.isForPeople), problems };
  }

  async get(name: string): Promise<Skill> {
    const { skills, problems } = await this.offered();
    const skill = skills.find((known) => known.name === name);
    if (skill) return skill;
    throw new Error(
      [
        `There is no skill "${name}".${didYouMean(
          name,
          skills.map((known) => known.name),
        )}`,
        ...problems,
      ].join('\n'),
    );
  }

  async create(name: string, description: string, instructions: string): Promise<string> {
    if ((await this.all()).skills.some((skill) => skill.name === name))
      throw new Error(`"${name}" exists already. Use skill_update.`);
    const folder = await this.workspace.resolve(join(this.folders[0] ?? '.', name));
    const path = join(folder, 'SKILL.md');
    await mkdir(folder, { recursive: true });
    await writeFile(path, await format('', { name, description }, instructions), { flag: 'wx' });
    return path;
  }

  async update(name: string, changes: { description?: string; instructions?: string }): Promise<string> {
    const skill = await this.get(name);
    const { description = skill.description, instructions = skill.instructions } = changes;
    const draft = `${skill.path}.${randomUUID()}.tmp`;
    const text = await format(skill.frontMatter, { description }, instructions);
    await writeFile(draft, text.replace(/\r?\n/g, skill.lineEnding));
    await rename(draft, skill.path);
    return skill.path;
  }
}

async function parse(folderName: string, { path, text, lineEnding }: Document): Promise<Skill> {
  const [, frontMatter, instructions = ''] = /^---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?$/s.exec(text) ?? [];
  if (frontMatter === undefined)
    throw new Error(`${path} must begin with YAML front matter between two lines of "---".`);
  const { errors, contents } = await parseYaml(frontMatter);
  if (errors[0]) throw new Error(`${path} has faulty front matter: ${errors[0].message.split('\n')[0]}`);
  const fields: unknown = contents?.toJSON();
  const {
    name,
    description,
    'disable-model-invocation': isDisabled,
    'user-invocable': isInvocable,
  } = isRecord(fields) ? fields : {};
  if (typeof description !== 'string' || !description.trim())
    throw new Error(`${path} has no "description" in its front matter.`);
  return {
    name: String(name || folderName),
    description: description.trim(),
    isForPeople: /^(true|yes|on|1)$/i.test(String(isDisabled)),
    isForModels: /^(false|no|off|0)$/i.test(String(isInvocable)),
    instructions: instructions.trim(),
    path,
    frontMatter,
    lineEnding,
  };
}

/** A description of one unquoted line is prose. As YAML, a ": " in it would be an error and a " #" would cut it short. */
async function parseYaml(source: string): Promise<import('yaml').Document.Parsed> {
  const quoted = source.replace(/^description:[ \t]+([^\s"'>|[{#].*)$(?!\n+[ \t]+\S)/m, (line, prose: string) =>
    /:\s|:$| #/.test(prose) ? `description: ${JSON.stringify(prose.trim())}` : line,
  );
  return (await import('yaml')).parseDocument(quoted);
}

async function format(frontMatter: string, fields: Record<string, string>, instructions: string): Promise<string> {
  const yaml = await parseYaml(frontMatter);
  for (const [key, value] of Object.entries(fields)) yaml.set(key, value);
  return `---\n${yaml.toString({ lineWidth: 0 })}---\n\n${instructions.trim()}\n`;
}
