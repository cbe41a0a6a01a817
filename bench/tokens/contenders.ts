import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createOpenAI } from '@ai-sdk/openai';
import { isStepCount, streamText, tool } from 'ai';
import { z } from 'zod';
import { WINDOW } from './model.js';
import type { Calls } from './work.js';

export interface Place {
  readonly cwd: string;
  readonly home: string;
  readonly baseUrl: string;
}

export interface Contender {
  readonly calls: Calls;
  /** Resolves to the final answer. */
  ask(task: string, place: Place, flags?: readonly string[]): Promise<string>;
}

const MOST_ROUNDS = 200;
const CLI = join(import.meta.dirname, '../../dist/cli.js');
const PI = join(import.meta.dirname, 'node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js');

export function writeFiles(folder: string, files: Readonly<Record<string, string>>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

async function node(args: readonly string[], { cwd, home }: Place): Promise<string> {
  const env = { PATH: process.env.PATH, HOME: home, PI_OFFLINE: '1' };
  const running = promisify(execFile)(process.execPath, args, { cwd, env });
  running.child.stdin?.end();
  return (await running).stdout.trim();
}

export const toolpack: Contender = {
  calls: {
    read: (path) => ({ name: 'fs_read_file', arguments: { path } }),
    edit: (path, search, replace) => ({ name: 'fs_replace_in_file', arguments: { path, search, replace } }),
    run: (command) => ({ name: 'exec_run_shell', arguments: { command } }),
  },
  ask(task, place, flags = []) {
    const local = { type: 'openai', baseUrl: place.baseUrl, model: 'local', contextWindow: WINDOW };
    const config = { providers: { local }, tools: { maxToolRounds: MOST_ROUNDS } };
    writeFiles(place.home, { '.toolpack/config/toolpack.config.json': JSON.stringify(config) });
    return node([CLI, 'run', '--yes', ...flags, task], place);
  },
};

export const pi: Contender = {
  calls: {
    read: (path) => ({ name: 'read', arguments: { path } }),
    edit: (path, oldText, newText) => ({ name: 'edit', arguments: { path, edits: [{ oldText, newText }] } }),
    run: (command) => ({ name: 'bash', arguments: { command } }),
  },
  ask(task, place, flags = []) {
    const models = [{ id: 'local', contextWindow: WINDOW }];
    const local = { baseUrl: place.baseUrl, api: 'openai-completions', apiKey: 'none', models };
    writeFiles(place.home, { '.pi/agent/models.json': JSON.stringify({ providers: { local } }) });
    return node([PI, '--provider', 'local', '--model', 'local', ...flags, '--print', task], place);
  },
};

/** It brings no tools and no prompt, so it gets the smallest that do the job. */
export const aiSdk: Contender = {
  calls: pi.calls,
  async ask(prompt, { cwd, baseUrl }) {
    const read = (path: string): string => readFileSync(join(cwd, path), 'utf8');
    const edits = z.array(z.object({ oldText: z.string(), newText: z.string() }));
    const tools = {
      read: tool({
        description: 'Read a file',
        inputSchema: z.object({ path: z.string() }),
        execute: ({ path }) => read(path),
      }),
      edit: tool({
        description: 'Replace text in a file',
        inputSchema: z.object({ path: z.string(), edits }),
        execute({ path, edits }) {
          for (const { oldText, newText } of edits) writeFiles(cwd, { [path]: read(path).replace(oldText, newText) });
          return 'Done';
        },
      }),
      bash: tool({
        description: 'Run a command',
        inputSchema: z.object({ command: z.string() }),
        execute: async ({ command }) => (await promisify(execFile)('bash', ['-c', command], { cwd })).stdout,
      }),
    };
    const model = createOpenAI({ apiKey: 'none', baseURL: baseUrl }).chat('local');
    return streamText({ model, tools, prompt, stopWhen: isStepCount(MOST_ROUNDS), onError() {} }).text;
  },
};
