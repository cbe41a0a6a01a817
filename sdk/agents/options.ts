import { didYouMean, fault, isRecord, MAX_TIMER_MS } from 'toolpack-runtime/plugin';
import { isPlain } from '../../kit/values.js';

// AgentX's own options. The config schema checks the rest, but its validator is too heavy for a browser.

export type Rules = Readonly<Record<string, readonly [expected: string, fits: (value: unknown) => boolean]>>;

export const isFunction = (value: unknown): boolean => typeof value === 'function';
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const isMaybeAsync = (value: unknown): boolean => isPlain(value) || isFunction(value);

export const LOCAL_RULES: Rules = {
  createDriver: ['a function', isFunction],
  customPlatform: ['an object', isRecord],
  debug: ['true or false', isFlag],
};

export const CLIENT_RULES: Rules = {
  ...LOCAL_RULES,
  serverUrl: [
    'like ws://localhost:5200',
    (url) => /^(wss?|https?):\/\//i.test(String(url)) && URL.canParse(String(url)),
  ],
  headers: ['a plain object, or a function that gives one', isMaybeAsync],
  context: ['a plain object, or a function that gives one', isMaybeAsync],
  timeout: [`1 to ${MAX_TIMER_MS} milliseconds`, (ms) => typeof ms === 'number' && ms >= 1 && ms <= MAX_TIMER_MS],
  autoReconnect: ['true or false', isFlag],
};

/** The message never shows a value, which may be a secret. */
export function checkOptions(config: unknown, rules: Rules): void {
  if (!isRecord(config)) throw fault('CONFIG_INVALID', 'The AgentX config must be an object.');
  const names = Object.keys(rules);
  for (const [name, value] of Object.entries(config)) {
    if (value === undefined) continue;
    const [expected, fits] = rules[name] ?? [];
    if (fits && !fits(value)) throw fault('CONFIG_INVALID', `the AgentX config: "${name}" must be ${expected}.`);
    if (!fits && names.some((known) => stemOf(known) === stemOf(name)))
      throw fault('CONFIG_INVALID', `the AgentX config: "${name}" is not a known field.${didYouMean(name, names)}`);
  }
}

const stemOf = (name: string): string => name.toLowerCase().replace(/_|s$/g, '');
