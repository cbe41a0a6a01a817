import type { CheckedSchema, Run, RunOutcome, RunSettings } from 'toolpack-runtime/plugin';
import { fault, InvalidOutputError, isDeeperThan, messageOf, problemsWith, userEntry } from 'toolpack-runtime/plugin';

const MOST_CORRECTIONS = 2;
/** As deep as a call's arguments may be. */
const MAX_DEPTH = 100;

type Reading = { readonly output: unknown } | { readonly problems: string };

export async function answer(run: Run, schema: CheckedSchema): Promise<RunOutcome> {
  const { $schema: _draft, ...shown } = schema.jsonSchema;
  // A schema that cannot be compiled fails here, before it has cost a model call.
  if (!schema.parse) await problemsWith(schema.jsonSchema, null, { fillDefaults: true });
  // APIs enforce only objects. Servers that do so by a grammar leave the model no way to call a tool.
  const enforced: RunSettings =
    shown.type === 'object' ? { responseFormat: { type: 'json_schema', schema: shown } } : {};
  const answerPrompt = `Give your final answer as JSON that fits this JSON Schema, with no other text:\n${JSON.stringify(shown)}`;
  run.configure({ answerPrompt, ...(!mayCallTools(run) && enforced) });

  let limitReached: string | undefined;
  for (let corrections = 0; ; corrections++) {
    const outcome = await askStrategy(run);
    const { text, finishReason } = outcome;
    limitReached ??= outcome.limitReached;
    if (finishReason === 'length')
      throw new InvalidOutputError("The answer was cut off at the model's output limit. Raise max_tokens.", text);
    if (finishReason !== 'stop') return outcome;

    const reading = await read(text, schema);
    if ('output' in reading) return { ...outcome, ...reading, limitReached };
    if (corrections === MOST_CORRECTIONS)
      throw new InvalidOutputError(
        `After ${corrections} corrections, the answer does not fit "output". ${reading.problems}`,
        text,
      );
    // Only the wording is wrong, so nothing is planned or run again.
    run.configure({ ...enforced, direct: true, toolChoice: 'none', withoutTools: true, runTools: [], callerTools: [] });
    await run.commit(
      userEntry(`Your answer does not fit the schema. ${reading.problems}\nGive it again, as JSON alone.`),
    );
    await run.nextRound();
  }
}

const mayCallTools = ({ tools, settings: { toolChoice, callerTools = [] } }: Run): boolean =>
  toolChoice !== 'none' && tools.length + callerTools.length > 0;

async function askStrategy(run: Run): Promise<RunOutcome> {
  const outcome = await run.call('runStrategy', run.settings);
  if (!outcome)
    throw fault('RUN_UNCLAIMED', 'No plugin claimed the run. Enable the "loop" plugin, or tap runStrategy.');
  if (!run.isSteered || outcome.finishReason !== 'stop' || outcome.limitReached) return outcome;
  await run.nextRound();
  return askStrategy(run);
}

async function read(text: string, { jsonSchema, parse }: CheckedSchema): Promise<Reading> {
  // Models like to put JSON in a fence. No line of JSON itself can begin with one.
  const [, fenced, ...rest] = text.split(/^ *```.*$/m);
  let value: unknown;
  try {
    value = JSON.parse((fenced && rest.length <= 1 ? fenced : text).trim());
  } catch {
    return { problems: 'It is not JSON.' };
  }
  if (isDeeperThan(MAX_DEPTH, value)) return { problems: `It nests more than ${MAX_DEPTH} deep.` };
  if (parse) {
    return parse(value).then(
      (output) => ({ output }),
      (error: unknown) => ({ problems: messageOf(error) }),
    );
  }
  const problems = await problemsWith(jsonSchema, value, { fillDefaults: true });
  return problems ? { problems } : { output: value };
}
