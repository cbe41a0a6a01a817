import { resolve } from 'node:path';
import { executorSettings } from '../../plugins/core/executor/settings.js';
import { loopSettings } from '../../plugins/core/loop/settings.js';
import { modesSettings } from '../../plugins/core/modes/settings.js';
import { loggingSettings } from '../../plugins/develop/logging/settings.js';
import { effectSwitches } from '../../plugins/safety/policy/settings.js';
import type { ToolpackConfig } from '../engine/config.js';
import { type Family, pick } from './family.js';

const always = {
  secrets: () => import('../../plugins/safety/secrets/index.js'),
  runs: () => import('../../plugins/core/runs/index.js'),
  processes: () => import('../../plugins/core/processes/index.js'),
  workers: () => import('../../plugins/core/workers/index.js'),
  workspace: () => import('../../plugins/safety/workspace/index.js'),
  models: () => import('../../plugins/core/models/index.js'),
  executor: () => import('../../plugins/core/executor/index.js'),
  loop: () => import('../../plugins/core/loop/index.js'),
  output: () => import('../../plugins/core/output/index.js'),
  policy: () => import('../../plugins/safety/policy/index.js'),
  prompt: () => import('../../plugins/core/prompt/index.js'),
  modes: () => import('../../plugins/core/modes/index.js'),
  'agent-mode': () => import('../../plugins/core/agent-mode/index.js'),
  'chat-mode': () => import('../../plugins/core/chat-mode/index.js'),
};

export const core: Family = {
  catalogue: {
    ...always,
    approval: () => import('../../plugins/safety/approval/index.js'),
    checkpoints: () => import('../../plugins/safety/checkpoints/index.js'),
    watch: () => import('../../plugins/develop/watch/index.js'),
    'plugin-tools': () => import('../../plugins/tools/plugin/index.js'),
    logging: () => import('../../plugins/develop/logging/index.js'),
  },

  defaults: () => Object.keys(always),

  compile(config, dir) {
    const { tools, security, policy, logging, approve, workspaceRoot, systemPrompt } = config;
    const allowedPaths = security?.allowedPaths?.map((path) => resolve(dir, path));
    const baseContext = config.disableBaseContext ? false : config.baseContext;
    return [
      {
        section: 'workspaceRoot',
        use: 'runs',
        config: { workspaceRoot: workspaceRoot && resolve(dir, workspaceRoot) },
      },
      { section: 'security', use: 'workspace', config: { allowedPaths } },
      { section: 'tools', use: 'executor', config: pick(tools, executorSettings) },
      { section: 'tools', use: 'loop', config: pick(tools, loopSettings) },
      { section: 'policy', use: 'policy', config: { ...policy, ...pick(security, effectSwitches) } },
      { section: 'systemPrompt', use: 'prompt', config: { systemPrompt, baseContext } },
      { section: 'modeOverrides', use: 'modes', config: pick(config, modesSettings) },
      { section: 'approve', use: 'approval', config: { approve }, enabled: approve === undefined ? undefined : true },
      { section: 'watch', use: 'watch', enabled: config.watch },
      { section: 'logging', use: 'logging', config: pick(logging, loggingSettings), enabled: logging?.enabled },
    ];
  },

  fromEnv(env) {
    const filePath = env.TOOLPACK_SDK_LOG_FILE || undefined;
    const switched = env.TOOLPACK_SDK_LOG_ENABLED ? /^(true|1|yes|on)$/i.test(env.TOOLPACK_SDK_LOG_ENABLED) : undefined;
    return {
      logging: {
        enabled: switched ?? (filePath ? true : undefined),
        filePath,
        level: env.TOOLPACK_SDK_LOG_LEVEL?.toLowerCase() || undefined,
      },
      tools: { toolChoicePolicy: env.TOOLPACK_SDK_TOOL_CHOICE_POLICY?.toLowerCase() || undefined },
    } as ToolpackConfig;
  },
};
