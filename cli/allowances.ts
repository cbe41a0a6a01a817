import { hash } from 'node:crypto';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from 'toolpack-runtime/plugin';
import type { Approval } from '../plugins/agents/shared/records.js';

type Question = Pick<Approval, 'kind' | 'always'>;

const LONGEST_NAMED = 60;

/** A yes that lasts. */
export interface Offer {
  /** The answer that takes it, which may be cut to its first letter. */
  readonly word: 'always' | 'project' | 'edits';
  readonly meaning: string;
  /** Resolves to what the person is told. */
  take(): Promise<string>;
}

/** What the person has allowed for longer than one call. */
export class Allowances {
  readonly #granted = new Set<string>();
  /** A rule on each line. Outside the repository, so that neither a clone nor a file tool can add one. */
  readonly #file = join(homedir(), '.toolpack', 'allowed', `${hash('sha256', process.cwd()).slice(0, 32)}.jsonl`);
  #acceptsEdits = false;

  async cover(question: Question): Promise<boolean> {
    if (this.#acceptsEdits && isEdit(question)) return true;
    const kept = (await readFile(this.#file, 'utf8').catch(() => '')).split('\n').map((line) => line.trim());
    return keysOf(question)?.every((key) => this.#granted.has(key) || kept.includes(key)) ?? false;
  }

  offersFor(question: Question): Offer[] {
    const keys = keysOf(question);
    if (!keys) return [];
    const what = question.always?.map(describe).join(', ') ?? `every ${question.kind}`;
    const grant = async (): Promise<string> => {
      for (const key of keys) this.#granted.add(key);
      return `Allowed until you leave: ${what}`;
    };
    const keep = async (): Promise<string> => {
      await mkdir(dirname(this.#file), { recursive: true, mode: 0o700 });
      await appendFile(this.#file, `\n${keys.join('\n')}\n`);
      return `Allowed in this project: ${what}\nTo take it back, edit ${this.#file}`;
    };
    const keepOrGrant = (): Promise<string> =>
      keep().catch(async (error: unknown) => `${await grant()}\nIt could not be kept. ${messageOf(error)}`);
    const accept = async (): Promise<string> => {
      this.#acceptsEdits = true;
      return 'Edits are accepted until you leave.';
    };
    const offers: Offer[] = [{ word: 'always', meaning: `allows ${what}`, take: grant }];
    if (question.always)
      offers.push({ word: 'project', meaning: 'does so for good, in this project', take: keepOrGrant });
    if (isEdit(question))
      offers.push({ word: 'edits', meaning: 'accepts all edits in the workspace, and deletions', take: accept });
    return offers;
  }
}

export const chosenIn = (offers: readonly Offer[], typed: string): Offer | undefined =>
  offers.find(({ word }) => [word, word[0]].includes(typed.toLowerCase()));

const isEdit = ({ always }: Question): boolean => always?.every(({ path }) => path === '**') ?? false;

const keysOf = ({ kind, always }: Question): string[] | undefined =>
  kind === 'tool' ? always?.map((rule) => JSON.stringify(rule)) : [kind];

function describe({ tool, command, path }: NonNullable<Question['always']>[number]): string {
  if (command && command.length > LONGEST_NAMED) return 'exactly this command';
  return command ? `\`${command}\`` : path ? `${tool} in the workspace` : `every call of ${tool}`;
}
