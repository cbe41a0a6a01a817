const COMMENT = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g;
const STRING = /'[^']*'/g;
const READING =
  /^[\s(]*(select|with|values|table|show|explain|desc(ribe)?|pragma\s+(table|index|foreign_key)_\w*(info|list))\b/i;
const WRITING = /\b(insert|update|delete|merge|create|write|nextval|setval)\b/i;
/** What reaches past the data, where a read-only transaction does not stop it. Strings are searched too. */
const REACHING = /(?<![a-z_])(into|(pg|lo)_\w+\W*(\(|\/\*|--)|dblink|load_file)|\\Ninto|_to_xml|u&"/i;

/** Whether a statement looks like a read. Looks can deceive, so it must then be run read-only. */
export function looksLikeRead(sql: string): boolean {
  return READING.test(sql.replace(COMMENT, ' ')) && !WRITING.test(sql.replace(STRING, '')) && !REACHING.test(sql);
}

const TOKEN = /--[^\n]*|\/\*[\s\S]*?\*\/|'[^']*'|"[^"]*"|`[^`]*`|\$\d+|\w+|\s+|[\s\S]/g;
/** The engines read these differently, and so they do a comment that is not closed before the next or the end. */
const AMBIGUOUS = /[\\#]|\$\w*\$|\/\*[!M]|--\S|\r(?!\n)|\/\*(?:(?!\*\/|\/\*)[\s\S])*(?:\/\*|$)/;
const CHANGING = /^\s*(update|delete\s+from)\b/i;
const SIMPLE_CHANGE = /^(update set|delete from)( where)?( returning)?$/;
const CLAUSE = /^(with|insert|update|set|delete|from|where|returning|using|join|order|limit)$/i;

/** The query that counts the rows which an UPDATE or a DELETE of one table would meet. Nothing for any other statement. */
export function countingFor(sql: string, params: readonly unknown[]): { sql: string; params: unknown[] } | undefined {
  if (AMBIGUOUS.test(sql) || !CHANGING.test(sql.replace(COMMENT, ' '))) return undefined;
  const clauses = new Map<string, { sql: string; params: unknown[] }>();
  const order: string[] = [];
  let [depth, position] = [0, 0];
  for (const token of sql.replace(/;\s*$/, '').match(TOKEN) ?? []) {
    depth += Number(token === '(') - Number(token === ')');
    const clause = clauses.get(order.at(-1) ?? '');
    if (depth === 0 && CLAUSE.test(token)) {
      order.push(token.toLowerCase());
      clauses.set(token.toLowerCase(), { sql: '', params: [] });
    } else if (clause && /^(\?|\$\d+)$/.test(token)) {
      clause.sql += '?';
      clause.params.push(params[token === '?' ? position++ : Number(token.slice(1)) - 1]);
    } else if (clause) clause.sql += token;
  }
  const table = (clauses.get('update') ?? clauses.get('from'))?.sql;
  if (!SIMPLE_CHANGE.test(order.join(' ')) || table?.includes(',')) return undefined;
  const where = clauses.get('where') ?? { sql: '1 = 1', params: [] };
  return { sql: `SELECT COUNT(*) AS count FROM ${table}\nWHERE ${where.sql}`, params: where.params };
}
