import { integer, isRecord, list, object, type PlanStep, type ToolSpec, text } from 'toolpack-runtime/plugin';

export type DraftStep = Pick<PlanStep, 'description' | 'expectedTools'> & {
  /** Positions in the same draft, from 0. */
  readonly needs?: readonly number[];
};

export interface Draft {
  readonly summary: string;
  readonly steps: readonly DraftStep[];
}

export const stepFields = { description: text('What to do, in a sentence', { minLength: 1 }) };

export const SUBMIT_PLAN: ToolSpec = {
  name: 'submit_plan',
  description: 'Hand over the plan. Its steps are then carried out in order, with tools.',
  parameters: object({
    summary: text('The plan in one sentence'),
    steps: list(
      '',
      object(stepFields, {
        expectedTools: list('', text('')),
        dependsOn: list('Numbers of earlier steps, from 1', integer('')),
      }),
    ),
  }),
};

/** Reads a plan as leniently as models write them. Gives nothing for a value that is no plan. */
export function readDraft(value: unknown): Draft | undefined {
  if (!isRecord(value) || !Array.isArray(value.steps)) return undefined;
  const given = value.steps
    .map((step: unknown) => (isRecord(step) ? step : { description: step }))
    .filter(({ description }) => typeof description === 'string' && description.trim());
  const positionOf = (reference: unknown): number =>
    given.findIndex(({ id, number }, index) => [id, number ?? index + 1].map(String).includes(String(reference)));
  const listed = (field: unknown): unknown[] => (Array.isArray(field) ? field : []);

  const steps = given.map(({ description, expectedTools, dependsOn }, index) => ({
    description: description as string,
    expectedTools: listed(expectedTools).map(String),
    needs: listed(dependsOn)
      .map(positionOf)
      .filter((position) => position >= 0 && position < index),
  }));
  return { summary: typeof value.summary === 'string' ? value.summary : '', steps };
}

/** A plan written as JSON in a reply: alone, in a fence, or among prose. */
export function findDraft(reply: string): Draft | undefined {
  const fenced = reply.split(/^ *```.*$/m).filter((_, index) => index % 2 === 1);
  for (const candidate of [...fenced, reply]) {
    try {
      const value = JSON.parse(candidate.slice(candidate.indexOf('{'), candidate.lastIndexOf('}') + 1));
      // An answer may hold JSON with steps of its own, such as a recipe or a CI job, and those must not be run.
      const draft = ('summary' in value || Object.keys(value).length === 1) && readDraft(value);
      if (draft) return draft;
    } catch {
      // Not JSON, so the next candidate gets its turn.
    }
  }
  return undefined;
}
