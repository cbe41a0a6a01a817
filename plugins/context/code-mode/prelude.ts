const CALLS_AT_ONCE = 8;

/**
 * JavaScript that runs inside QuickJS before a script. Given the way out, it sets up `tools` and `console`, and returns
 * the way in. Only text crosses. Calls queue in here, where they count towards the script's memory.
 */
export const PRELUDE: string = `(send, toolNames) => {
  const plain = (_key, item) =>
    item instanceof Map ? Object.fromEntries(item)
    : item instanceof Set ? [...item]
    : item instanceof Error || typeof item === 'bigint' ? String(item)
    : item instanceof Promise ? '[A promise. Await it.]'
    : item;
  const show = (value) => (typeof value === 'object' && !(value instanceof Error) ? JSON.stringify(value, plain) : String(value));
  const print = (...values) => send(JSON.stringify({ type: 'print', text: values.map(show).join(' ') }));

  const [queue, open] = [[], new Map()];
  let count = 0;
  const sendCalls = () => {
    while (queue.length > 0 && open.size < ${CALLS_AT_ONCE}) {
      const { number, report, settle } = queue.shift();
      open.set(number, settle);
      send(report);
    }
  };
  const caller = (name) => async (args = {}) => {
    // Made before the wait, while the stack still has the script's line.
    const error = new Error();
    const number = ++count;
    const report = JSON.stringify({ type: 'call', number, name, args });
    const answer = await new Promise((settle) => sendCalls(queue.push({ number, report, settle })));
    const { content, value, isError, isTooLong } = answer;
    if (isError) throw Object.assign(error, { message: name + ' failed: ' + content });
    if (!isTooLong) return { content, value };
    // A script would take the start for the whole, and might write it back over the file.
    const whole = (part) => {
      if (part !== content) return part;
      throw new RangeError('The text from ' + name + ' is too long for a script. Ask for it in smaller parts.');
    };
    return { get content() { return whole(content); }, get value() { return whole(value); } };
  };

  const known = Object.fromEntries(JSON.parse(toolNames).map((name) => [name, caller(name)]));
  // A name that is not known is sent too, for the refusal that names a near one.
  const isCall = (name) => typeof name === 'string' && !(name in known) && name !== 'then' && name !== 'toJSON';
  globalThis.tools = new Proxy(known, { get: (_, name) => (isCall(name) ? caller(name) : known[name]) });
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };

  const end = async (running) => {
    const value = await running;
    if (value !== undefined) print(value);
  };
  return {
    end,
    endProgram: (running) => running.then(({ value }) => value instanceof Promise && end(value)),
    answer(json) {
      const answer = JSON.parse(json);
      open.get(answer.number)(answer);
      open.delete(answer.number);
      sendCalls();
    },
  };
}`;
