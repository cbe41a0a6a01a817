import { expect, it } from '@jest/globals';
import { createMode } from 'toolpack-runtime';
import { calling, startScripted, tapping, tool } from '../support/runtime.js';

const modeOf = (name, more) => createMode({ name, displayName: name, systemPrompt: `You ${name}.`, ...more });
const options = {
  customTools: [tool('switch', ({ mode }, { run }) => run.configure({ mode })), tool('look'), tool('write')],
  customModes: [modeOf('read', { allowedTools: ['switch', 'look'] }), modeOf('edit', { blockedTools: ['look'] })],
  defaultMode: 'read',
};
const shown = ({ system, tools }) => [/You (read|edit)\./.exec(system)?.[1], ...tools.map(({ name }) => name)].join();

it('changes the prompt and the tools together when a run is given another mode', async () => {
  const script = [calling('switch', { mode: 'edit' }), calling('look'), calling('switch', { mode: null }), 'ok'];
  const { sdk, model } = await startScripted(script, options);
  const { tool_calls } = await sdk.generate('Go');
  expect(model.requests.map(shown)).toEqual([
    'read,switch,look',
    'edit,switch,write',
    'edit,switch,write',
    ',switch,look,write',
  ]);
  expect(tool_calls[1].result).toContain('not permitted in mode "edit"');
});

it.each(['runPrepare', 'runStrategy'])('applies a mode that a tap of %s sets', async (hook) => {
  const plugins = [tapping(hook, (_settings, run) => run.configure({ mode: 'edit' }))];
  const { sdk, model } = await startScripted(['ok'], { ...options, plugins });
  await sdk.generate('Go');
  expect(model.requests.map(shown)).toEqual(['edit,switch,write']);
});

it('fails the run on a mode that does not exist', async () => {
  const { sdk } = await startScripted([calling('switch', { mode: 'edti' })], options);
  await expect(sdk.generate('Go')).rejects.toMatchObject({ code: 'MODE_NOT_FOUND' });
});
