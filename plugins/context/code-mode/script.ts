import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import type { ToolContext, ToolOutput, WorkerModule } from 'toolpack-runtime/plugin';
import { messageOf } from 'toolpack-runtime/plugin';
import { InnerCalls } from './inner-calls.js';
import type { Job, Report } from './protocol.js';
import type { Config } from './settings.js';

const SILENT = 'The script ended, and gave nothing. End it with `return` and what you want to see.';

/** Runs one script on a thread, within its limits, and makes the calls that it asks for. */
export async function runScript(
  worker: WorkerModule,
  code: string,
  context: ToolContext,
  config: Config,
): Promise<ToolOutput> {
  const { computeMs, memoryMb, maxCalls, maxChars } = config;
  const { port1: port, port2 } = new MessageChannel();
  const calls = new InnerCalls(context, maxChars);
  const limit = new AbortController();
  const clock = countdown(computeMs, () => limit.abort(`It computed for more than ${computeMs} ms.`));
  let printed = '';

  function hear(report: Report): void {
    if (limit.signal.aborted) return;
    if (report.type === 'print') {
      if (printed.length + report.text.length > maxChars) limit.abort(`It gave more than ${maxChars} characters.`);
      else printed += `${report.text}\n`;
    } else if (report.type === 'call') {
      if (calls.count === maxCalls) limit.abort(`It made more than ${maxCalls} calls.`);
      else void calls.make(report).then((answer) => port.postMessage(answer));
    } else clock(report.type === 'computing');
  }
  port.on('message', hear);

  const job: Job = { code, toolNames: calls.toolNames, memoryMb, port: port2 };
  const signal = AbortSignal.any([context.signal, limit.signal]);
  const error = await worker.run('runScript', job, { signal, transfer: [port2] }).then(() => undefined, messageOf);
  // The thread's end can overtake its last reports. A call among them is not made.
  for (let late = receiveMessageOnPort(port); late; late = receiveMessageOnPort(port))
    if (late.message.type === 'print') hear(late.message);
  port.close();
  clock(false);
  await calls.ended();

  const output = printed.slice(0, -1);
  const problem: string | undefined = limit.signal.reason ?? error;
  const lines = problem
    ? [`The script failed. ${problem}`, calls.describe(), output && `It had printed:\n${output}`]
    : [printed ? output : SILENT, ...calls.warnings()];
  return { type: 'tool_output', content: lines.filter(Boolean).join('\n'), isError: problem !== undefined };
}

/** Gives a switch. Once that has been on for `ms` in all, `onEnd` is called. */
function countdown(ms: number, onEnd: () => void): (isOn: boolean) => void {
  let left = ms;
  let running: { timer: NodeJS.Timeout; since: number } | undefined;
  return (isOn) => {
    clearTimeout(running?.timer);
    if (running) left -= performance.now() - running.since;
    running = isOn ? { timer: setTimeout(onEnd, Math.max(left, 0)), since: performance.now() } : undefined;
  };
}
