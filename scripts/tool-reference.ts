// Writes docs/tools.md from the definitions of the built-in tools. With --check, fails if that page is stale.
import { execFileSync } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ToolDefinition, Toolpack } from 'toolpack-runtime';

const PAGE = new URL('../docs/tools.md', import.meta.url);

const OPT_IN = ['lemmy-tools', 'task-tools', 'plugin-tools', 'instructions', 'results', 'code-mode'];

const INTRODUCTION = `# Tool reference

<!-- Generated from the tool definitions by \`npm run docs:tools\`. -->

\`tools: true\` loads every pack here except these: ${OPT_IN.map((name) => `\`${name}\``).join(', ')}.
To load one pack, list its name in \`plugins\`.
A result is cut at \`tools.resultMaxChars\` (20,000 by default). A call ends at \`tools.timeoutMs\`, unless a tool states its own limit.
[The workspace tools](workspace.md) describes what the file, command, git and code tools have in common.`;

interface Schema {
  readonly type?: string | string[];
  readonly description?: string;
  readonly enum?: unknown[];
  readonly default?: unknown;
  readonly anyOf?: Schema[];
  readonly items?: Schema;
  readonly properties?: Record<string, Schema>;
  readonly required?: string[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly maxItems?: number;
  readonly maxLength?: number;
}

const code = (value: unknown): string => `\`${JSON.stringify(value)}\``;
const plain = (text: string): string => text.replace(/[\\|*_<[]/g, '\\$&').replaceAll('\n', ' ');

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  return schema.items ? `list of ${typeOf(schema.items)}` : [schema.type ?? 'any'].flat().join(' or ');
}

function limitsOf({ minimum, maximum, maxItems, maxLength }: Schema): string {
  const limits = [
    minimum !== undefined && `from ${minimum}`,
    maximum !== undefined && `up to ${maximum}`,
    maxItems !== undefined && `up to ${maxItems} items`,
    maxLength !== undefined && `up to ${maxLength} characters`,
  ].filter(Boolean);
  return limits.length > 0 ? `, ${limits.join(' ')}` : '';
}

function rowsOf({ properties = {}, required = [] }: Schema, prefix = ''): string[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const fallback = required.includes(name) ? 'required' : schema.default === undefined ? '' : code(schema.default);
    return [
      `| \`${prefix}${name}\` | ${typeOf(schema)}${limitsOf(schema)} | ${fallback} | ${plain(schema.description ?? '')} |`,
      ...rowsOf(schema.items ?? schema, `${prefix}${name}${schema.items ? '[]' : ''}.`),
    ];
  });
}

function describe({ name, description, category, effects, timeoutMs, parameters }: ToolDefinition): string {
  const limit = timeoutMs === undefined ? '' : ` Time limit: ${timeoutMs === 0 ? 'its own' : `${timeoutMs / 1000} s`}.`;
  const facts = `Category: ${category}. Effects: ${effects ? effects.join(', ') || 'none' : 'undeclared'}.${limit}`;
  const rows = rowsOf(parameters);
  const table = rows.length > 0 ? [['| Parameter | Type | Default | Meaning |', '|-|-|-|-|', ...rows].join('\n')] : [];
  return [`### \`${name}\``, plain(description), facts, ...table].join('\n\n');
}

async function render(): Promise<string> {
  // An empty folder and environment, so that no config of this checkout or machine shows.
  const cwd = await mkdtemp(join(tmpdir(), 'toolpack-docs-'));
  const sdk = await Toolpack.init({ cwd, env: {}, tools: true, plugins: OPT_IN });
  const registry = sdk.getClient().getToolRegistry();
  const sections = registry.getProjects().flatMap(({ name, description, items }) => {
    const tools = (items.tools ?? []).flatMap((tool) => registry.get(tool) ?? []);
    return [`## ${name}`, `${description}.`, ...tools.map(describe)];
  });
  await sdk.disconnect();
  await rm(cwd, { recursive: true });
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}

// The formatter lines up Markdown tables, and would otherwise make every fresh page look stale.
const biome = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
const page = execFileSync(process.execPath, [biome, 'format', '--stdin-file-path=docs/tools.md'], {
  input: await render(),
  encoding: 'utf8',
});
if (!process.argv.includes('--check')) await writeFile(PAGE, page);
else if (page !== (await readFile(PAGE, 'utf8'))) {
  console.error('docs/tools.md is stale. Run: npm run docs:tools');
  process.exitCode = 1;
}
