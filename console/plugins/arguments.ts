// Between what is typed in a tool's form and the arguments that are sent. Whatever would change on the way is refused.
import { isRecord, messageOf } from 'toolpack-runtime/plugin';
import type { Parameter } from './parameters.js';

/** What is in each control, by the parameter's name. A choice is held as its JSON. */
export type Typed = ReadonlyMap<string, string>;

type Arguments = Record<string, unknown>;

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const STRINGS_AND_NUMBERS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** An empty control is left out, unless it is for text that is required. The executor checks the rest. */
export function argumentsOf(parameters: readonly Parameter[], typed: Typed): Arguments {
  const entries = parameters.flatMap(({ name, kind, isRequired }): [string, unknown][] => {
    const text = typed.get(name) ?? '';
    if (kind === 'text') return text || isRequired ? [[name, text]] : [];
    if (!text.trim()) return [];
    return [[name, (kind === 'number' ? parseNumber : parseJson)(text.trim(), name)]];
  });
  return Object.fromEntries(entries);
}

/** The way back from `argumentsOf`. */
export function typedOf(parameters: readonly Parameter[], given: Arguments): Typed {
  const entries = Object.entries(given).map(([name, value]): [string, string] => {
    const parameter = parameters.find((each) => each.name === name);
    const text = parameter && textFor(parameter, value);
    if (text === undefined) throw new Error(`The form cannot hold "${name}" as it is. Change it, or call from here.`);
    return [name, text];
  });
  return new Map(entries);
}

export function parseArguments(text: string): Arguments {
  const value = parseJson(text.trim() || '{}', 'Arguments');
  if (isRecord(value)) return value;
  throw new Error('"Arguments" must be a JSON object, in braces.');
}

function textFor({ kind, choices, isRequired }: Parameter, value: unknown): string | undefined {
  if (kind === 'text') return typeof value === 'string' && (value || isRequired) ? value : undefined;
  const json = JSON.stringify(value);
  if (kind === 'number') return typeof value === 'number' ? json : undefined;
  return kind === 'json' || choices.some((choice) => JSON.stringify(choice) === json) ? json : undefined;
}

function parseJson(text: string, label: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`"${label}" is not JSON: ${messageOf(error)}`);
  }
  for (const [literal] of text.matchAll(STRINGS_AND_NUMBERS)) if (!literal.startsWith('"')) parseNumber(literal, label);
  return value;
}

function parseNumber(text: string, label: string): number {
  if (!NUMBER.test(text)) throw new Error(`"${label}" is not a number, such as 12 or -0.5.`);
  const value = Number(text);
  if (Number.isFinite(value) && digitsOf(text) === digitsOf(String(value))) return value;
  throw new Error(`"${label}" cannot be sent exactly: ${text} would reach the tool as ${value}.`);
}

/** Without sign, point, exponent and the zeros at either end. */
const digitsOf = (number: string): string => /[1-9](\d*[1-9])?/.exec(number.replace(/\.|e.*/gi, ''))?.[0] ?? '';
