import { on } from 'node:events';
import type { QuickJSContext, QuickJSHandle, QuickJSSyncVariant, Scope, VmCallResult } from 'quickjs-emscripten-core';
import { PRELUDE } from './prelude.js';
import type { Job, Report } from './protocol.js';

// Node has it, but only the types of the DOM do.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => object };

const PAGES_PER_MB = 16;
const INITIAL_MB = 16;
/** Well within the thread's own stack, so that a runaway recursion is the script's error and has a line. */
const STACK_BYTES = 512 * 1024;
/** JS_EVAL_FLAG_COMPILE_ONLY and JS_EVAL_FLAG_ASYNC of quickjs.h. The second allows `await` in a program. */
const [COMPILE_ONLY, ASYNC] = [1 << 5, 1 << 7];
/** So that a long message never crowds out the line and the calls that had taken effect. */
const LONGEST_MESSAGE = 2000;
/** Models reach for `fs`, `require` or a tool's bare name. */
const ONLY_TOOLS = 'A script has only `console` and `tools`. Call a tool as `await tools.NAME({ ... })`.';

interface Instance {
  newContext(): QuickJSContext;
  newScope(): Scope;
  hasGrown(): boolean;
}

/** A warm instance starts a script many times faster. */
let spare: Instance | undefined;

/** The limit is that of the instance's own memory, since this build of QuickJS does not count what it allocates. */
async function instantiate(memoryMb: number): Promise<Instance> {
  const core = await import('quickjs-emscripten-core');
  // The declarations are those of the package's CommonJS file, whose default export lies one level deeper.
  const build = (await import('@jitl/quickjs-wasmfile-release-sync')).default as unknown as QuickJSSyncVariant;
  const wasmMemory = new WebAssembly.Memory({ initial: INITIAL_MB * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB });
  const quickJs = await core.newQuickJSWASMModuleFromVariant(core.newVariant(build, { wasmMemory }));
  return {
    newContext: () => quickJs.newContext(),
    newScope: () => new core.Scope(),
    hasGrown: () => quickJs.getWasmMemory().buffer.byteLength > INITIAL_MB * 2 ** 20,
  };
}

/** Resolves when the script and its calls have ended, and rejects as soon as the script fails. */
export async function runScript(job: Job): Promise<void> {
  const instance = spare ?? (await instantiate(job.memoryMb));
  spare = undefined;
  const handles = instance.newScope();
  await drive(handles.manage(instance.newContext()), handles, job);
  // One that has failed may be in any state, and memory never shrinks. Those are dropped whole.
  if (instance.hasGrown()) return;
  handles.dispose();
  spare = instance;
}

async function drive(vm: QuickJSContext, handles: Scope, { code, toolNames, memoryMb, port }: Job): Promise<void> {
  const report = (message: Report): void => port.postMessage(message);
  const failure = (thrown: QuickJSHandle): Error => new Error(describe(vm.dump(thrown), code, memoryMb));
  const unwrap = (result: VmCallResult<QuickJSHandle>): QuickJSHandle => {
    if (result.error) throw failure(result.error);
    return handles.manage(result.value);
  };

  let openCalls = 0;
  const send = vm.newFunction('send', (json) => {
    const message: Report = JSON.parse(vm.getString(json));
    if (message.type === 'call') openCalls++;
    report(message);
  });
  const given = [send, vm.newString(JSON.stringify(toolNames))].map((handle) => handles.manage(handle));
  const guest = unwrap(vm.callFunction(unwrap(vm.evalCode(PRELUDE, 'prelude')), vm.undefined, given));
  vm.runtime.setMaxStackSize(STACK_BYTES);

  const answers = on(port, 'message');
  report({ type: 'computing' });
  // QuickJS tells nobody of a promise that fails unawaited, and many scripts end with a bare `main()`. Only a program gives
  // the value of its last statement, so a script without a `return` of its own runs as one.
  const isProgram = !handles.manage(vm.evalCode(code, 'script', ASYNC | COMPILE_ONLY)).error;
  const running = unwrap(
    vm.evalCode(isProgram ? code : `(async () => {${code}\n})()`, 'script', isProgram ? ASYNC : 0),
  );
  const ending = unwrap(vm.callMethod(guest, isProgram ? 'endProgram' : 'end', [running]));
  for (;;) {
    const { error } = vm.runtime.executePendingJobs();
    if (error) throw failure(error);
    const state = vm.getPromiseState(ending);
    if (state.type === 'rejected') throw failure(state.error);
    if (state.type === 'fulfilled') handles.manage(state.value);
    if (openCalls === 0 && state.type === 'fulfilled') return;
    if (openCalls === 0) throw new Error('It waits for a promise that nothing will settle.');

    report({ type: 'waiting' });
    const [answer] = (await answers.next()).value;
    report({ type: 'computing' });
    openCalls--;
    vm.newString(answer).consume((json) => unwrap(vm.callMethod(guest, 'answer', [json])));
  }
}

function describe(thrown: unknown, code: string, memoryMb: number): string {
  const { name, message, stack = '' } = Object(thrown) as Partial<Error>;
  // With no memory left to make an error in, QuickJS throws null.
  const isOutOfMemory = thrown === null || thrown === '' || message === 'out of memory';
  const said = message === undefined ? `It threw ${JSON.stringify(thrown)}.` : `${name ?? 'Error'}: ${message}`;
  const problem = isOutOfMemory ? `It ran out of its ${memoryMb} MB of memory.` : shortened(said);
  const line = /\bscript:(\d+)/.exec(stack)?.[1];
  const place = line && `At line ${line}: ${code.split('\n')[Number(line) - 1]?.trim().slice(0, 200) ?? ''}`;
  return [problem, place, name === 'ReferenceError' && ONLY_TOOLS].filter(Boolean).join('\n');
}

const shortened = (text: string): string =>
  text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE).toWellFormed()}...` : text;
