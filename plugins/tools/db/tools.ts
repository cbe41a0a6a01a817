import type { Effect, ToolContext, ToolDefinition, ToolOutput } from 'toolpack-runtime/plugin';
import { list, object, record, text } from 'toolpack-runtime/plugin';
import { tool } from '../shared/pack.js';
import { counted } from '../shared/results.js';
import { jsonList } from '../shared/web-results.js';
import type { Database } from './database.js';
import type { Settings } from './settings.js';
import { countingFor, looksLikeRead } from './sql.js';
import type { Outcome, Row } from './statement.js';

const table = text('table or schema.table, as stored and without quotes', { minLength: 1 });
const where = text("A SQL condition, such as id = 7 AND status = 'open'. For every row, write 1 = 1", {
  pattern: '\\S',
});
const VALUES = 'Give binary data as {"$base64": "..."} and an integer beyond 2^53 as a string';

export function dbTools(
  settings: Settings,
  open: (db: string, context: ToolContext) => Promise<Database>,
): ToolDefinition[] {
  const { connections = {}, readOnly, allowFileWrite, allowNetwork, format, maxRows, timeoutMs } = settings;
  const names = Object.keys(connections);
  const known = names.length > 0 ? `A connection's name (${names.map((name) => `"${name}"`).join(', ')}), a` : 'A';
  const db = text(`${known} SQLite file, or a postgres:// or mysql:// URL`, { minLength: 1 });
  // What the settings rule out is no effect, so a switch for one effect leaves the rest of a tool usable.
  const reach: Effect[] = allowNetwork ? ['network'] : [];
  const reads = { effects: ['read' as const, ...reach], timeoutMs: 0 };
  const writes = { effects: ['write' as const, ...reach], timeoutMs: 0 };
  const isLocked = readOnly || !allowFileWrite;

  /** Nobody has approved the call yet, so it reaches no server that a model chose, and runs nothing but a read. */
  async function rowsMet(
    db: string,
    sql: string,
    context: ToolContext,
    count: (database: Database) => Promise<unknown>,
  ): Promise<string | undefined> {
    if ((db.includes('://') && !names.includes(db)) || !looksLikeRead(sql)) return undefined;
    const rows = Number(await count(await open(db, context)));
    return Number.isNaN(rows) ? undefined : `${counted(rows, 'row')} would change.`;
  }
  const previewWhere = (
    { db, table, where }: Record<'db' | 'table' | 'where', string>,
    context: ToolContext,
  ): Promise<string | undefined> => rowsMet(db, `SELECT ${where}`, context, (database) => database.count(table, where));

  return [
    tool({
      ...reads,
      ...(!isLocked && { effects: ['read', 'write', ...reach] }),
      name: 'db.query',
      description:
        `Run one ${isLocked ? 'read-only ' : ''}SQL statement on a SQLite, PostgreSQL or MySQL database. ` +
        'Each call commits by itself: no transaction, setting or temporary table lasts to the next. ' +
        `Returns rows${format === 'json' ? ' as JSON' : ''} (at most ${maxRows}, and fewer if they are long) or the number of changed rows. ` +
        `Dates, decimals and integers beyond 2^53 come as exact text. It is cancelled after ${timeoutMs} ms.`,
      parameters: object(
        { db, sql: text('One statement, with ? in place of each value. PostgreSQL also takes $1', { pattern: '\\S' }) },
        { params: list(`The values, in order. ${VALUES}`, {}, { default: [] }) },
      ),
      effectsOf: ({ sql }) => (looksLikeRead(sql) ? reads.effects : undefined),
      preview({ db, sql, params }, context) {
        const counting = countingFor(sql, params);
        return (
          counting && rowsMet(db, counting.sql, context, (database) => database.countBy(counting.sql, counting.params))
        );
      },
      async execute(args, context) {
        const database = await open(args.db, context);
        if (looksLikeRead(args.sql)) {
          const outcome = await database.queryAsRead(args.sql, args.params);
          if (outcome) return shown(outcome, format);
          await admitAsWrite(args, context);
        }
        return shown(await database.query(args.sql, args.params), format);
      },
    }),
    tool({
      ...reads,
      name: 'db.schema',
      description: 'Describe the columns, keys and checks of every table in a database, or of one with its indexes.',
      parameters: object({ db }, { table }),
      execute: async (args, context) =>
        jsonList(await (await open(args.db, context)).schema(args.table), context, 'Ask for one table at a time.'),
    }),
    tool({
      ...reads,
      name: 'db.tables',
      description: 'List the tables and views of a database.',
      parameters: object({ db }),
      execute: async (args, context) =>
        jsonList(
          await (await open(args.db, context)).tables(),
          context,
          "Query the database's catalogue for the rest.",
        ),
    }),
    tool({
      ...writes,
      name: 'db.insert',
      description: 'Insert one row into a database table. To get the row back, use db_query with RETURNING.',
      parameters: object({ db, table, data: record(`Values by column. ${VALUES}`, {}) }),
      execute: async (args, context) => (await open(args.db, context)).insert(args.table, args.data),
    }),
    tool({
      ...writes,
      name: 'db.update',
      description: 'Update the rows of a database table that meet a condition. Returns how many there were.',
      parameters: object({
        db,
        table,
        data: record(`New values by column. ${VALUES}`, {}, { minProperties: 1 }),
        where,
      }),
      preview: previewWhere,
      execute: async (args, context) => (await open(args.db, context)).update(args.table, args.data, args.where),
    }),
    tool({
      ...writes,
      name: 'db.delete',
      description: 'Delete the rows of a database table that meet a condition. Returns how many there were.',
      parameters: object({ db, table, where }),
      preview: previewWhere,
      execute: async (args, context) => (await open(args.db, context)).delete(args.table, args.where),
    }),
    tool({
      ...reads,
      name: 'db.count',
      description: 'Count the rows of a database table, or those that meet a condition.',
      parameters: object({ db, table }, { where: text("A SQL condition, such as status = 'open'") }),
      execute: async (args, context) => ({ count: await (await open(args.db, context)).count(args.table, args.where) }),
    }),
  ];
}

/** A SELECT can call a function that writes. The guards have let in a read, so they must see it again. */
async function admitAsWrite(args: Record<string, unknown>, { run, callId: id }: ToolContext): Promise<void> {
  const tool = run.tools.find(({ name }) => name === 'db.query');
  const denial = tool ? await run.call('toolGuard', { id, name: tool.name, arguments: args, tool }) : { deny: '' };
  if (!denial) return;
  const advice = denial.question ? 'To have it approved, send it again with /* write */ in front.' : denial.deny;
  throw new Error(`The statement would change the database, and was not run. ${advice}`);
}

function shown(outcome: Outcome, format: Settings['format']): Outcome | ToolOutput {
  if (!('rows' in outcome)) return outcome;
  const { rows, cut } = outcome;
  const notes = {
    rows: `\n[Cut: there are more rows than these ${rows.length}. Use ORDER BY with LIMIT and OFFSET for the rest.]`,
    values: '\n[Cut: the first row alone is too long, and any others are left out. Select parts of it with substr().]',
  };
  const content = format === 'table' ? toTable(rows) : `[${rows.map((row) => JSON.stringify(row)).join(',\n')}]`;
  return { type: 'tool_output', content: content + (cut ? notes[cut] : ''), value: rows };
}

/** Tab-separated. Text is quoted only where it could be taken for something else, such as a number or null. */
function toTable(rows: readonly Row[]): string {
  const cell = (value: unknown): string =>
    typeof value === 'string' && /^(?!(null|true|false)$)\p{L}[^\p{C}]*$/u.test(value) && value === value.trimEnd()
      ? value
      : JSON.stringify(value);
  const [first] = rows;
  if (!first) return 'No rows.';
  return [Object.keys(first), ...rows.map(Object.values)].map((cells) => cells.map(cell).join('\t')).join('\n');
}
