import { describe, expect, it } from '@jest/globals';
import { exec, workspace } from './fs-support.js';

describe('the built-in tools', () => {
  it('are all in docs/tools.md as they are defined', async () => {
    const check = exec(process.execPath, ['--import', 'tsx', 'scripts/tool-reference.ts', '--check']);
    await expect(check).resolves.toMatchObject({ stdout: '' });
  });

  it('all declare their effects', async () => {
    const tools = (await workspace()).sdk.getClient().getToolRegistry().getAll();
    expect(tools.length).toBeGreaterThanOrEqual(65);
    expect(tools.filter(({ effects }) => !effects)).toEqual([]);
  });
});
