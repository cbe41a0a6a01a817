import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@jest/globals';
import { CLI } from '../support/command.js';
import { afterTest, eventually, folder } from '../support/runtime.js';

if (spawnSync('tmux', ['-V']).status === 0) process.env.TOOLPACK_TEST_TMUX ??= 'tmux';

export const CHAT = ['chat', '--plugin', './model.ts'];

/**
 * A model that does what each message says, as JSON: `say` is streamed, where `{ until: FILE }` waits for that file,
 * and `calls` are made. Any other message is answered with all the messages so far, and a result is repeated.
 */
export const MODEL = `import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
const textOf = ({ content }) => typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('');
export default {
  name: 'puppet',
  defaultModel: () => 'small',
  async stream({ entries, model }, reply, { signal }) {
    const last = entries.at(-1);
    const heard = JSON.stringify(entries.filter(({ role }) => role === 'user').map(textOf));
    const { say = [], calls = [] } =
      last.role === 'tool' ? { say: ['Result: ' + last.content] }
      : textOf(last).startsWith('{') ? JSON.parse(textOf(last))
      : { say: [model + ' heard ' + heard] };
    for (const piece of say) {
      if (typeof piece === 'string') reply.text(piece);
      else while (!existsSync(piece.until)) await setTimeout(20, undefined, { signal });
    }
    for (const [name, input] of calls) reply.toolCall(name).append(JSON.stringify(input));
    const usage = { inputTokens: 100, outputTokens: 20, cost: 0.0015 };
    return { finishReason: calls.length > 0 ? 'tool_calls' : 'stop', usage };
  },
};`;

export const saying = (...say) => JSON.stringify({ say });
export const doing = (name, input) => JSON.stringify({ calls: [[name, input]] });

/** The chat in a tmux server of its own. When it ends, its exit code and the terminal's modes are printed. */
export async function chatInTmux({ cwd, home, args = [], env = {}, columns = 100, rows = 30 }) {
  const socket = join(await folder(), 'tmux');
  const HOME = home ?? (await folder());
  const options = { cwd, env: { PATH: process.env.PATH, HOME, LANG: 'C.UTF-8', SHELL: '/bin/sh', ...env } };
  const tmux = async (...words) => {
    const all = ['-u', '-S', socket, '-f', '/dev/null', ...words];
    return (await promisify(execFile)(process.env.TOOLPACK_TEST_TMUX, all, options)).stdout;
  };
  const script = '"$@"; code=$?; stty -a | grep -o -- "-*icanon"; echo "Exit $code"; read line';
  const command = ['sh', '-c', script, 'sh', process.execPath, CLI, ...CHAT, ...args];
  await tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, ...command);

  const text = (...flags) => tmux('capture-pane', '-p', '-S', '-', ...flags);
  const chat = {
    tmux,
    text,
    sees: (wanted) => eventually(async () => expect(await text()).toMatch(wanted)),
    press: (...keys) => tmux('send-keys', ...keys),
    type: (typed) => tmux('send-keys', '-l', '--', typed),
    async enter(typed) {
      await chat.type(typed);
      await chat.press('Enter');
    },
    async paste(pasted) {
      await tmux('set-buffer', '--', pasted);
      await tmux('paste-buffer', '-p');
    },
    idle: () => eventually(async () => expect(await text()).not.toMatch(/Working|Stopping/)),
  };
  afterTest(() => tmux('kill-server'));
  await chat.sees('/help lists');
  return chat;
}
