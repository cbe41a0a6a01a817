const COMMENT = /--.*|\/\*[\s\S]*?(?:\*\/|$)/g;
const STRING = /'[^']*'/g;
const READING =
  /^[\s(]*(select|with|values|table|show|explain|desc(ribe)?|pragma\s+(table|index|foreign_key)_\w*(info|list))\b/i;
const WRITING = /\b(insert|update|delete|merge|create|write|nextval|setval)\b/i;
/** What reaches past the data, where a read-only transaction does not stop it. Strings are searched too. */
const REACHING = /\b(into|(pg|lo)_\w+\W*\(|dblink\w*|load_file|\w+_to_xml\w*)|u&"/i;

/** Whether a statement looks like a read. Looks can deceive, so it must then be run read-only. */
export function looksLikeRead(sql: string): boolean {
  return READING.test(sql.replace(COMMENT, ' ')) && !WRITING.test(sql.replace(STRING, '')) && !REACHING.test(sql);
}
