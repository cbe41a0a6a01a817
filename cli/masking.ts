import { isPlain } from '../kit/values.js';

const MASK = '***';
const SECRET_NAME = /key|token|passw|pwd|secret|auth|credential|cookie/i;
/** What is inside these is masked whatever its name. */
const SECRET_SECTION = /^(env|headers|auth)$|(key|token|secret|credential|cookie)s$/i;
/** These say what will run and what it may reach. They show even in `env`, or in a server that is called "auth". */
const TELLING =
  /^(command|args|cwd|use|url|(base|http|server)Url|containers|PATH|BASH_ENV|(DY)?LD_\w+|\w+(PATH|_OPTIONS|_OPTS))$/;
/** A number is a secret only as a password that lacks its quotes, and never as in `maxTokens`. */
const QUANTITY = /([tT]okens|Ms)$/;
const REFERENCE = /(\$\{(?:env:|input:)?[\w.-]+\}|\{env:\w+\}|(?<=^|\s)\$[A-Z_][A-Z\d_]*(?=$|[\s/:]))/;

/** The setting at `path` as it may be shown: without keys, tokens and passwords. */
export function masked(value: unknown, path: readonly string[]): unknown {
  if (isPlain(value))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, masked(field, [...path, key])]));
  if (Array.isArray(value)) {
    const followsFlag = (at: number): boolean =>
      typeof value[at - 1] === 'string' && /^-[\w-]+$/.test(value[at - 1]) && SECRET_NAME.test(value[at - 1]);
    return value.map((item, at) => (typeof item === 'string' && followsFlag(at) ? hidden(item) : masked(item, path)));
  }
  const name = path.at(-1) ?? '';
  const isSecret = !TELLING.test(name) && (SECRET_NAME.test(name) || path.some((key) => SECRET_SECTION.test(key)));
  if (typeof value === 'string') return isSecret ? hidden(value) : maskedText(value);
  if (typeof value === 'number') return isSecret && !QUANTITY.test(name) ? MASK : value;
  return value === null || value === undefined || typeof value === 'boolean' ? value : '(code)';
}

/** A reference such as `${API_KEY}` stays. It is no secret, and it tells where one would be sent. */
function hidden(text: string): string {
  return text
    .split(REFERENCE)
    .map((part, at) => (at % 2 === 1 ? part : part && MASK))
    .join('');
}

/** Keys also travel in addresses, connection strings and arguments. */
function maskedText(text: string): string {
  return text
    .replace(/\/\/([^/\s]*)@/g, (_all, user) => `//${hidden(user)}@`)
    .replace(/\b(Bearer|Basic) (\S+)/g, (_all, scheme, secret) => `${scheme} ${hidden(secret)}`)
    .replace(/([\w-]{1,64})(=|: )([^&;\s]+)/g, (pair, name, sign, secret) =>
      SECRET_NAME.test(name) ? name + sign + hidden(secret) : pair,
    );
}
