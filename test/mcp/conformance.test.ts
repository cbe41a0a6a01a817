import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { launch } from '../support/command.js';
import { folder } from '../support/runtime.js';
import { script } from './servers.js';

const suite = resolve('node_modules/@modelcontextprotocol/conformance/dist/index.js');
const listed = execFileSync(process.execPath, [suite, 'list', '--client'], { encoding: 'utf8' });
const scenarios = [...listed.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name);

describe("the MCP conformance suite's client scenarios", () => {
  it.each(scenarios)('%s', async (scenario) => {
    const { command, args } = script('test/mcp/conformance-client.ts');
    const flags = ['client', '--scenario', scenario, '--command', [command, ...args].join(' ')];
    const { stdout, stderr } = await (await launch(process.execPath, [suite, ...flags], { cwd: await folder() })).done;
    expect(stdout + stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings[\s\S]*OVERALL: PASSED/);
  });
});
