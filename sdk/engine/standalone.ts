import { startProcess } from '../../plugins/core/processes/start.js';
import type { LaunchContext } from '../../plugins/mcp/shared/launch.js';

/** For MCP servers that a program starts by itself. They belong to no runtime, so there are no taps to ask. */
export const standalone = (): LaunchContext => ({
  host: { cwd: process.cwd(), env: process.env },
  workspaceRoot: process.cwd(),
  processes: { spawn: startProcess },
});
