// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the syntax of config values
import { describe, expect, it, jest } from '@jest/globals';
import { afterTest, failureOf, folder, plugin, start } from '../support/runtime.js';

async function configSeen(config, env, manifest) {
  let seen;
  await start({ env, plugins: [{ use: plugin('own', (_ctx, given) => void (seen = given), manifest), config }] });
  return seen;
}

describe("variables in a plugin's config", () => {
  it('are filled in at any depth, before the schema is checked, and only once', async () => {
    const configSchema = { type: 'object', properties: { level: { enum: ['high'] } } };
    const config = { level: '${LEVEL}', deep: [{ url: 'https://${HOST:-example.test}/${env:path}' }], key: '${KEY}' };
    expect(await configSeen(config, { LEVEL: 'high', path: 'v1', KEY: '${LEVEL}' }, { configSchema })).toEqual({
      level: 'high',
      deep: [{ url: 'https://example.test/v1' }],
      key: '${LEVEL}',
    });
  });

  it("leave a plugin's own templates and objects alone", async () => {
    const store = new Map();
    const seen = await configSeen(
      { greeting: 'Hi, ${name}', script: 'echo $${HOME}', store },
      { name: 'x', HOME: '/' },
    );
    expect(seen).toMatchObject({ greeting: 'Hi, ${name}', script: 'echo ${HOME}' });
    expect(seen.store).toBe(store);
  });

  it('name the plugin and the variable when one in a config file is not set', async () => {
    const cwd = await folder({ 'toolpack.config.json': { plugins: [{ use: 'replay', config: { file: '${FILE}' } }] } });
    expect((await failureOf(start({ cwd }))).message).toMatch(/"replay".*FILE/);
  });

  it('stay as they are, with a warning, when one in code is not set', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    afterTest(() => warn.mockRestore());
    expect(await configSeen({ script: 'gzip "${F}"' }, {})).toEqual({ script: 'gzip "${F}"' });
    expect(warn.mock.calls[0][0]).toContain('write $${F}');
  });
});
