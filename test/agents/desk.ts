import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scripted } from 'toolpack-runtime/testing';
import { client, isolated } from './support.js';

/**
 * The options of a support desk, and its model. Triage hands over to billing, which books, refunds and mails in one
 * round, and the refund needs approval. It uses nothing outside itself, so that its source can run in another process.
 */
export function desk(note) {
  const tool = (name, more) => ({
    name,
    description: name,
    parameters: { type: 'object' },
    effects: ['write'],
    execute: () => note(`ran ${name}`) ?? `${name} done`,
    ...more,
  });
  const options = {
    baseContext: false,
    defaultMode: 'triage',
    customTools: [tool('book'), tool('refund', { needsApproval: true }), tool('mail')],
    customModes: [
      { name: 'triage', displayName: 'Triage', systemPrompt: 'triage', allowedTools: ['none'], handoffs: ['billing'] },
      { name: 'billing', displayName: 'Billing', systemPrompt: 'billing' },
    ],
  };
  function script({ system, entries }) {
    const asked = entries.findLast(({ role }) => role === 'user').content[0].text;
    if (asked !== 'Refund me' || entries.some(({ name }) => name === 'mail')) return `${system} here`;
    if (system === 'triage') return { calls: [{ name: 'handoff', arguments: { to: 'billing' } }] };
    return { calls: [{ name: 'book' }, { name: 'refund', arguments: { amount: 120 } }, { name: 'mail' }] };
  }
  return { options, script };
}

export const notesIn = (cwd) => readFileSync(join(cwd, 'notes'), 'utf8').split('\n');

/** The desk in this process. Its tools note in `cwd` that they ran. */
export async function openDesk(cwd, dataPath, more = {}) {
  const { options, script } = desk((line) => appendFileSync(join(cwd, 'notes'), `${line}\n`));
  const { config } = await isolated(undefined, { ...options, cwd, dataPath, plugins: [scripted(script)], ...more });
  return client(config);
}
