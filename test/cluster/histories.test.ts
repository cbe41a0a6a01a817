import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { folder } from '../support/runtime.js';

// In a process of its own, since Temporal's runtime outlives a test.
const REPLAY = `
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
Runtime.install({ logger: new DefaultLogger('ERROR') });
const [workflowsPath, file] = process.argv.slice(1);
const lines = process.getBuiltinModule('node:fs').readFileSync(file, 'utf8').trim().split('\\n');
const histories = lines.map((line) => ({ workflowId: 'session', history: JSON.parse(line) }));
for await (const { error } of Worker.runReplayHistories({ workflowsPath }, histories)) console.log(error?.name ?? 'ok');`;

// One session's two runs: signals during a turn and between turns, continue-as-new, a retried turn and the quiet end.
const SAVED = 'test/cluster/format-1.histories.jsonl';

it('replays the saved histories of format 1, and would notice a workflow that had changed', async () => {
  const saved = await readFile(SAVED, 'utf8');
  const file = join(await folder({ all: saved + saved.replaceAll('"runTurn"', '"another"') }), 'all');
  const args = ['--input-type=module', '--eval', REPLAY, join(ROOT, 'dist/session.workflow.js'), file];
  const { stdout } = await (await launch(process.execPath, args, { cwd: ROOT })).done;
  expect(stdout.match(/^\w+$/gm)).toEqual(['ok', 'ok', 'DeterminismViolationError', 'DeterminismViolationError']);
});
