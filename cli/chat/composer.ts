import type { Workspace } from 'toolpack-runtime/plugin';
import type { UserPart } from '../../plugins/agents/shared/records.js';
import type { Engine } from '../../sdk/engine/engine.js';
import type { Terminal } from '../terminal.js';
import { mentionedIn } from './mentions.js';
import type { Skill } from './prompts.js';
import { attachmentRows } from './recap.js';
import type { View } from './view.js';

/** Gathers what goes to the model together with a message. */
export class Composer {
  /** What the person's own commands have given since the last message. */
  readonly notes: UserPart[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly terminal: Terminal,
    private readonly view: View,
  ) {}

  /** Reads and shows the files that `text` names. */
  async filesIn(text: string): Promise<UserPart[]> {
    const reach = { secrets: this.engine.kernel.use('secrets'), mayLeave: this.terminal.canAsk };
    const files = await this.#inWorkspace((workspace) => mentionedIn(text, { ...reach, workspace }));
    this.view.report(attachmentRows(files, this.view.layout), 'attachments');
    return files;
  }

  skills(): Promise<Skill[]> {
    // A config may have switched off the plugin that reads them.
    return this.#inWorkspace((workspace) => this.engine.kernel.use('skills').list(workspace)).catch(() => []);
  }

  async #inWorkspace<Value>(work: (workspace: Workspace) => Promise<Value>): Promise<Value> {
    const { kernel, session } = this.engine;
    const lease = kernel.lease({ session });
    try {
      return await work(lease.use('workspace'));
    } finally {
      lease.release();
    }
  }
}
