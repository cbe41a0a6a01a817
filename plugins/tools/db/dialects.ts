import type { Engine } from './statement.js';

/** What differs between the engines' SQL. */
export interface Dialect {
  quote(name: string): string;
  /** `index` counts from 0. */
  placeholder(index: number): string;
  /** Follows `INSERT INTO table` when no column is given. */
  readonly allDefaults: string;
  /** Gives the `name` of each table and view. */
  readonly tables: string;
  /** Gives `table`, `name`, `type`, `nullable`, `default`, `primaryKey`, `references`, and where it can `enum` and `comment`. Its one parameter is a table, or null for all. */
  readonly columns: string;
  /** Gives a `table` with a `check`, a `comment` or, in SQLite, the `source` that holds both. Its parameter is the same. */
  readonly notes: string;
  /** Gives the `definition` of each index. Its one parameter is a table. */
  readonly indexes: string;
}

const doubleQuoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

const SQLITE_TABLES = "FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'";

const sqlite: Dialect = {
  quote: doubleQuoted,
  placeholder: () => '?',
  allDefaults: 'DEFAULT VALUES',
  tables: `SELECT name ${SQLITE_TABLES} ORDER BY name`,
  columns: `
    SELECT t.name AS "table", c.name, c.type, NOT (c."notnull" OR c.pk) AS nullable, c.dflt_value AS "default",
      c.pk > 0 AS "primaryKey",
      (SELECT k."table" || coalesce('.' || k."to", '') FROM pragma_foreign_key_list(t.name) k WHERE k."from" = c.name)
        AS "references"
    FROM (SELECT name ${SQLITE_TABLES} AND name = coalesce(?, name) COLLATE NOCASE) t, pragma_table_xinfo(t.name) c
    WHERE c.hidden <> 1 ORDER BY t.name, c.cid`,
  notes: `SELECT name AS "table", sql AS source ${SQLITE_TABLES} AND name = coalesce(?, name) COLLATE NOCASE`,
  indexes: `
    SELECT iif(l."unique", 'UNIQUE ', '') || l.name || ' (' ||
      (SELECT group_concat(coalesce(name, 'expression'), ', ') FROM pragma_index_info(l.name)) || ')' AS definition
    FROM pragma_index_list(?) l ORDER BY l.name`,
};

/** A table outside the search path goes by schema.name. */
const POSTGRES_TABLES = `(
  SELECT c.oid, CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text ELSE n.nspname || '.' || c.relname END AS name,
    n.nspname || '.' || c.relname AS full_name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_|^information_schema$'
) t`;

const postgres: Dialect = {
  quote: doubleQuoted,
  placeholder: (index) => `$${index + 1}`,
  allDefaults: 'DEFAULT VALUES',
  tables: `SELECT name FROM ${POSTGRES_TABLES} ORDER BY name`,
  columns: `
    SELECT t.name AS "table", a.attname AS name, format_type(a.atttypid, a.atttypmod) AS type,
      NOT a.attnotnull AS nullable, pg_get_expr(d.adbin, d.adrelid) AS "default",
      EXISTS (SELECT FROM pg_constraint WHERE conrelid = t.oid AND contype = 'p' AND a.attnum = ANY (conkey))
        AS "primaryKey",
      (SELECT k.confrelid::regclass || '.' || f.attname
        FROM pg_constraint k JOIN pg_attribute f
          ON f.attrelid = k.confrelid AND f.attnum = k.confkey[array_position(k.conkey, a.attnum)]
        WHERE k.conrelid = t.oid AND k.contype = 'f' LIMIT 1) AS "references",
      (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum JOIN pg_type y ON y.oid = a.atttypid
        WHERE enumtypid IN (y.oid, y.typelem, y.typbasetype)) AS enum,
      col_description(t.oid, a.attnum) AS comment
    FROM ${POSTGRES_TABLES} JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
      LEFT JOIN pg_attrdef d ON d.adrelid = t.oid AND d.adnum = a.attnum
    WHERE coalesce($1, t.name) IN (t.name, t.full_name) ORDER BY t.name, a.attnum`,
  notes: `
    SELECT t.name AS "table", obj_description(t.oid, 'pg_class') AS comment, pg_get_constraintdef(k.oid) AS "check"
    FROM ${POSTGRES_TABLES} LEFT JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'c'
    WHERE coalesce($1, t.name) IN (t.name, t.full_name) ORDER BY k.conname`,
  indexes: `
    SELECT pg_get_indexdef(i.indexrelid) AS definition
    FROM ${POSTGRES_TABLES} JOIN pg_index i ON i.indrelid = t.oid WHERE $1 IN (t.name, t.full_name) ORDER BY 1`,
};

const mysql: Dialect = {
  quote: (name) => `\`${name.replaceAll('`', '``')}\``,
  placeholder: () => '?',
  allDefaults: '() VALUES ()',
  tables: 'SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1',
  columns: `
    SELECT c.table_name AS \`table\`, c.column_name AS name, c.column_type AS type, c.is_nullable = 'YES' AS nullable,
      NULLIF(c.column_default, 'NULL') AS \`default\`, c.column_key = 'PRI' AS primaryKey, k.target AS \`references\`,
      NULLIF(c.column_comment, '') AS comment
    FROM information_schema.columns c LEFT JOIN (
      SELECT table_name, column_name, MIN(CONCAT(referenced_table_name, '.', referenced_column_name)) AS target
      FROM information_schema.key_column_usage WHERE table_schema = DATABASE() GROUP BY table_name, column_name
    ) k ON k.table_name = c.table_name AND k.column_name = c.column_name
    WHERE c.table_schema = DATABASE() AND c.table_name = COALESCE(?, c.table_name)
    ORDER BY c.table_name, c.ordinal_position`,
  // The natural join is by table too on MariaDB, where the names of checks are unique only within one.
  notes: `
    SELECT t.table_name AS \`table\`, IF(t.table_type = 'VIEW', NULL, NULLIF(t.table_comment, '')) AS comment,
      CONCAT('CHECK (', k.check_clause, ')') AS \`check\`
    FROM information_schema.tables t LEFT JOIN (
      SELECT table_name, check_clause
      FROM information_schema.table_constraints NATURAL JOIN information_schema.check_constraints
      WHERE constraint_schema = DATABASE()
    ) k ON k.table_name = t.table_name
    WHERE t.table_schema = DATABASE() AND t.table_name = COALESCE(?, t.table_name) ORDER BY 3`,
  indexes: `
    SELECT CONCAT(IF(MIN(non_unique), '', 'UNIQUE '), index_name, ' (',
      GROUP_CONCAT(COALESCE(column_name, 'expression') ORDER BY seq_in_index SEPARATOR ', '), ')') AS definition
    FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = ?
    GROUP BY index_name ORDER BY index_name`,
};

export const DIALECTS: Readonly<Record<Engine, Dialect>> = { sqlite, postgres, mysql };
