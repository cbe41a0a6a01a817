import type { ApprovalAnswer, ApprovalRequest } from '../hooks.js';
import {
  choice,
  either,
  flag,
  type InferInput,
  integer,
  list,
  MAX_TIMER_MS,
  object,
  options,
  record,
  strings,
  text,
  typed,
} from '../json-schema.js';
import { baseContextSchema, modeOverrideSchema } from '../modes.js';
import { LOG_LEVELS } from '../plugin.js';
import type { Run } from '../run.js';
import type { Awaitable } from '../support/values.js';
import { EFFECTS } from '../tools.js';

// Each group of settings is both the config of one plugin and part of a section of the config file.

export const loopSettings = {
  autoExecute: flag('Run the tools that the model calls. If false, its calls are returned', { default: true }),
  maxToolRounds: integer('The most rounds of tool calls in a run', { minimum: 0, default: 5 }),
  maxConcurrentCalls: integer('The most calls of one round that run side by side', { minimum: 1, default: 5 }),
  toolChoicePolicy: choice('When the first round must call a tool', ['auto', 'required', 'required_for_actions'], {
    default: 'auto',
  }),
};

export const executorSettings = {
  enabledTools: list('Permit these tools. With no categories either, all are permitted', text('')),
  enabledToolCategories: list('Permit the tools of these categories', text('')),
  resultMaxChars: integer('A longer result is cut, with a note', { minimum: 1, default: 20_000 }),
  timeoutMs: integer('The time limit of a call. 0 means none', { minimum: 0, maximum: MAX_TIMER_MS, default: 120_000 }),
  additionalConfigurations: typed<Record<string, unknown>>('Given to every tool as its config', { type: 'object' }),
};

export const modesSettings = {
  defaultMode: text('The mode to start in. Without one, all enabled tools run in the direct loop'),
  modeOverrides: record('Settings to change, by mode name', modeOverrideSchema),
};

export const promptSettings = {
  systemPrompt: text('The base system prompt'),
  baseContext: baseContextSchema,
};

export const effectSwitches = {
  allowShell: flag('false switches off every tool with the shell effect'),
  allowNetwork: flag('false switches off every tool with the network effect'),
  allowFileWrite: flag('false switches off every tool with the write effect'),
};

const action = choice('', ['allow', 'ask', 'deny']);

export const policySettings = {
  effects: options({ read: action, write: action, shell: action, network: action, undeclared: action }),
  rules: list(
    'The strictest rule that matches a call decides. With none, its effects do',
    object(
      { action },
      {
        tool: either(text('A tool name, in which * stands for any text'), strings),
        category: text(''),
        effect: choice('', EFFECTS),
        reason: text('What the model is told when the rule denies a call'),
      },
    ),
  ),
};

export type PolicyConfig = InferInput<{ properties: typeof policySettings }>;

/** Answers for a person. Returning nothing leaves the question to `approvalAsk` taps, and then to no. */
export type Approver = (request: ApprovalRequest, run: Run) => Awaitable<ApprovalAnswer | undefined>;

export const approvalSettings = {
  approve: typed<Approver>('A function that approves or refuses the calls that policy asks about'),
};

export const workspaceSettings = {
  allowedPaths: list('Folders and files outside the workspace that tools may touch', text('')),
};

export const loggingSettings = {
  filePath: text('Relative to the working directory', { default: 'toolpack-sdk.log' }),
  level: choice('', LOG_LEVELS, { default: 'info' }),
};
