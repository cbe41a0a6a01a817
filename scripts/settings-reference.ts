// Fills the tables of settings in docs/ (or in a folder that is given) from the schemas. With --check, it only reports.
//
// A table follows a marker that names what it holds: `<!-- settings: tools.toolSearch -->` for a section of the config,
// `top` for the config's own fields, or `plugin:watch` for what only that plugin's config can set. A marker may name
// several. Each setting goes to the table that names its nearest ancestor.
import { execFileSync } from 'node:child_process';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { MAX_TIMER_MS, type Plugin } from 'toolpack-runtime/plugin';
import { SERVER_DEFAULTS } from '../sdk/agents/runtime.js';
import { catalogue } from '../sdk/built-ins/index.js';
import { configSchema } from '../sdk/engine/config.js';

interface Schema {
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly required?: readonly string[];
}

interface Setting {
  /** Such as `server.tokens[].admin`, `providers.*.model` or `plugin:watch.graceMs`. */
  readonly path: string;
  readonly name: string;
  readonly schema: Schema;
  readonly isRequired: boolean;
}

const TABLE = /^<!-- settings: (.+) -->\n(?:\n(?:\|.*\n)+)?/gm;
const STATED_DEFAULT = / \(default (.+)\)$/;
/** A quoted value, or a word that is plainly a name in code. */
const CODE = /"([^"]+)"|\b(?:[a-z]{2,}[A-Z]\w*|\w+(?:[._]\w+)+|true|false)\b/g;

function fieldsOf(schema: Schema, path: string): Setting[] {
  const { properties = {}, required = [], anyOf = [], items, additionalProperties: values } = schema;
  return [
    ...Object.entries(properties).map(([name, field]) => ({
      path: path ? `${path}.${name}` : name,
      name,
      schema: field,
      isRequired: required.includes(name),
    })),
    ...anyOf.flatMap((choice) => fieldsOf(choice, path)),
    ...(items ? fieldsOf(items, `${path}[]`) : []),
    ...(typeof values === 'object' ? fieldsOf(values, `${path}.*`) : []),
  ];
}

const settingsOf = (schema: Schema, path: string): Setting[] =>
  fieldsOf(schema, path).flatMap((field) => [field, ...settingsOf(field.schema, field.path)]);

const settings = settingsOf(configSchema as Schema, '');
for (const [name, load] of Object.entries(catalogue)) {
  const { default: plugin } = (await load()) as { default: Partial<Plugin> };
  settings.push(...settingsOf(plugin.manifest?.configSchema ?? {}, `plugin:${name}`));
}

const { values: flags, positionals } = parseArgs({ options: { check: { type: 'boolean' } }, allowPositionals: true });
const folder = positionals[0] ?? fileURLToPath(new URL('../docs', import.meta.url));
const pages = new Map<string, string>();
/** For each name in a marker, the address of its table, such as `server.md#settings`. */
const homes = new Map<string, string>();
for (const page of (await readdir(folder)).filter((file) => file.endsWith('.md'))) {
  const text = await readFile(join(folder, page), 'utf8');
  pages.set(page, text);
  for (const { 1: names = '', index } of text.matchAll(TABLE)) {
    const heading = text
      .slice(0, index)
      .match(/(?<=^##+ ).+/gm)
      ?.at(-1);
    const anchor = heading
      ?.toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
    for (const name of names.split(' ')) homes.set(name, anchor ? `${page}#${anchor}` : page);
  }
}

const isInside = (path: string, section: string): boolean =>
  path.startsWith(`${section}.`) || path.startsWith(`${section}[]`);
/** Schemas are shared: most of a plugin's settings are also fields of the config, which come first. */
const originalOf = (setting: Setting): Setting =>
  settings.find(({ name, schema }) => name === setting.name && schema === setting.schema) ?? setting;

function sectionOf({ path, name }: Setting): string | undefined {
  if (path === name) return 'top';
  return [...homes.keys()].filter((section) => isInside(path, section)).sort((a, b) => b.length - a.length)[0];
}

function nameIn(section: string, { path }: Setting): string {
  return section === 'top' ? path : path.slice(section.length).replace(/^(\[]|\.\*)?\./, '');
}

function prose(text: string): string {
  const marked = text.replace(CODE, (word, quoted) => `\`${quoted ?? word}\``);
  return marked.replace(/`[^`]*`|[\\|*<[]/g, (part) => (part.length > 1 ? part : `\\${part}`));
}

const figure = (value: number): string => (value < 10_000 ? `${value}` : value.toLocaleString('en'));

function shown(value: unknown, name: string): string {
  if (Array.isArray(value)) return value.map((item) => shown(item, name)).join(', ') || 'none';
  if (typeof value !== 'number') return value === '' ? '' : `\`${value}\``;
  if (name.endsWith('Bytes') && value >= 2 ** 20) return `${value / 2 ** 20} MiB`;
  return figure(value) + (name.endsWith('Ms') && value > 60_000 ? ` (${value / 60_000} min)` : '');
}

/** Bounds that go without saying, such as a count of at least 1, are left out. */
function valuesOf({ name, schema: { enum: choices, minimum = 0, maximum = MAX_TIMER_MS } }: Setting): string {
  if (choices) return `One of ${shown(choices, name)}`;
  if (maximum < MAX_TIMER_MS) return `From ${figure(minimum)} to ${figure(maximum)}`;
  return minimum > 1 ? `At least ${shown(minimum, name)}` : '';
}

const descriptionsOf = ({ description, anyOf = [] }: Schema): string[] =>
  description ? [description] : anyOf.flatMap(descriptionsOf);

function defaultOf({ path, name, schema, isRequired }: Setting): string {
  if (isRequired) return 'required';
  // A server lays defaults of its own over those of the schema.
  const raised = path === `server.${name}` ? Reflect.get(SERVER_DEFAULTS.server ?? {}, name) : undefined;
  const value = raised ?? schema.default;
  if (value !== undefined) return shown(value, name);
  // A default that the code supplies, and not the schema, stands at the end of the description.
  return prose(descriptionsOf(schema)[0]?.match(STATED_DEFAULT)?.[1] ?? '');
}

/** Points from a setting to the table of its fields, if that is on another page. */
function linkOf(setting: Setting, page: string): string {
  const [field] = fieldsOf(setting.schema, setting.path);
  const home = field && homes.get(sectionOf(originalOf(field)) ?? '');
  return home && !home.startsWith(page) ? `See [${home.replace(/#.*/, '')}](${home})` : '';
}

const problems: string[] = [];

function rowsOf(section: string, page: string, prefix: string): string[] {
  const inside = settings.filter((setting) => sectionOf(setting) === section);
  if (inside.length === 0) problems.push(`${page} has a marker for "${section}", which has no settings.`);
  return inside.flatMap((setting) => {
    const { name, path, schema } = setting;
    const isOwnField = nameIn(section, setting) === name && !section.startsWith('plugin:');
    if (originalOf(setting) !== setting && !isOwnField) return [];
    const descriptions = descriptionsOf(schema);
    if (descriptions.length === 0 && fieldsOf(schema, path).length === 0) problems.push(`${path} has no description.`);
    const sentences = descriptions.map((text) => prose(text.replace(STATED_DEFAULT, '')));
    const meaning = [...sentences, valuesOf(setting), linkOf(setting, page)].filter(Boolean).join('. ');

    return meaning ? [`| ${prefix}\`${nameIn(section, setting)}\` | ${defaultOf(setting)} | ${meaning} |`] : [];
  });
}

function tableOf(names: string, page: string): string {
  const sections = names.split(' ');
  const prefixOf = (section: string): string => (sections.length === 1 ? '' : `${section.replace('plugin:', '')}: `);
  const rows = sections.flatMap((section) => rowsOf(section, page, prefixOf(section)));
  return [`<!-- settings: ${names} -->`, '', '| Setting | Default | Meaning |', '| - | - | - |', ...rows, ''].join(
    '\n',
  );
}

// The formatter lines up Markdown tables, and would otherwise make every fresh one look stale.
const squeezed = (text: string): string => text.replace(/([ -])\1+/g, '$1');
const biome = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');

for (const [page, text] of pages) {
  const fresh = text.replace(TABLE, (_table, names) => tableOf(names, page));
  if (squeezed(fresh) === squeezed(text)) continue;
  if (flags.check) problems.push(`${page} is stale. Run: npm run docs:settings`);
  else {
    const format = [biome, 'format', `--stdin-file-path=docs/${page}`];
    await writeFile(join(folder, page), execFileSync(process.execPath, format, { input: fresh }));
  }
}
for (const setting of settings) {
  const isHomeless = originalOf(setting) === setting && !homes.has(sectionOf(setting) ?? '');
  if (isHomeless) problems.push(`${setting.path} is in no table. Add a marker such as <!-- settings: SECTION -->.`);
}
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
