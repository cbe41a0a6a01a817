import { describe, expect, it } from '@jest/globals';
import { workspace } from './fs-support.js';

describe('system tools', () => {
  it('sets a variable for the commands of one session only', async () => {
    const [one, two] = [await workspace(), await workspace()];
    await one.call('system.set_env', { key: 'GREETING', value: 'a $b' });
    expect(await one.call('exec.run', { command: 'echo "$GREETING"' })).toMatch(/\na \$b$/);
    expect(await one.call('system.env', { key: 'GREETING' })).toBe('a $b');
    expect(await two.call('system.env', { key: 'GREETING' })).toBe('GREETING is not set.');
    expect(process.env.GREETING).toBeUndefined();
    expect(await one.refusal('system.set_env', { key: 'A=B', value: '' })).toMatch(/must not/);
  });

  it("keeps the runtime's keys from commands, and likely secrets out of the list", async () => {
    const env = {
      PATH: process.env.PATH,
      TAVILY_API_KEY: 'made-up-for-this-test',
      MY_TOKEN: 't',
      DB: 'pg://u:p@h/db',
      LANG: 'C',
    };
    const { call } = await workspace({}, { env });
    expect(await call('exec.run', { command: 'echo "[$TAVILY_API_KEY][$MY_TOKEN]"' })).toMatch(/\[\]\[t\]$/);
    expect(await call('system.env', { key: 'TAVILY_API_KEY' })).toMatch(/not set/);
    expect(await call('system.env')).toMatch(/^DB=\[hidden\]\nLANG=C\nMY_TOKEN=\[hidden\]\nPATH=[^\n]*$/);
  });

  it('describes the machine, the workspace and the disk', async () => {
    const { call, value, refusal, dir } = await workspace();
    expect(await value('system.info')).toMatchObject({ platform: process.platform, nodeVersion: process.version });
    expect(await call('system.cwd')).toBe(dir);
    const { totalBytes, availableBytes } = await value('system.disk_usage');
    expect(totalBytes).toBeGreaterThan(availableBytes);
    expect(await refusal('system.disk_usage', { path: 'no' })).toBe('no does not exist.');
  });
});
