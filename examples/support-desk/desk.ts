import { randomUUID } from 'node:crypto';
import type { ApprovalAnswer, Message, PendingApproval, Toolpack } from 'toolpack-runtime';
import { type Answer, answerSchema, type DeskContext } from './agents.js';
import type { Shop } from './shop.js';

export interface Ticket {
  id: string;
  customer: string;
  messages: Message[];
  mode?: string;
  /** The calls that wait for a manager. */
  pending: PendingApproval[];
  answer?: Answer;
}

/** Answers tickets. A ticket is a row of JSON, which is all that a later process needs to go on with it. */
export class Desk {
  constructor(
    private readonly sdk: Toolpack,
    private readonly shop: Shop,
  ) {
    shop.db.exec('CREATE TABLE IF NOT EXISTS tickets (id TEXT PRIMARY KEY, ticket TEXT)');
  }

  ask(customer: string, question: string): Promise<Ticket> {
    const messages: Message[] = [{ role: 'user', content: question }];
    return this.#work({ id: randomUUID().slice(0, 8), customer, messages, mode: 'triage', pending: [] }, {});
  }

  waiting(): Ticket[] {
    const rows = this.shop.db.prepare<[], string>(
      `SELECT ticket FROM tickets WHERE ticket ->> '$.pending[0]' NOT NULL`,
    );
    return rows
      .pluck()
      .all()
      .map((json) => JSON.parse(json));
  }

  async decide(id: string, answer: ApprovalAnswer): Promise<Ticket> {
    const ticket = this.waiting().find((waiting) => waiting.id === id);
    if (!ticket) throw new Error(`No ticket "${id}" waits for a manager.`);
    return this.#work(ticket, Object.fromEntries(ticket.pending.map((call) => [call.id, answer])));
  }

  async #work(ticket: Ticket, approvals: Record<string, ApprovalAnswer>): Promise<Ticket> {
    const { id, customer, messages, mode } = ticket;
    const context: DeskContext = { shop: this.shop, customer, ticket: id };
    const response = await this.sdk.generate({
      messages,
      mode,
      context,
      approvals,
      output: answerSchema,
      temperature: 0,
    });
    const next: Ticket = {
      ...ticket,
      messages: [...messages, ...response.messages],
      mode: response.mode,
      pending: response.pending_approvals,
      answer: response.output,
    };
    this.shop.db.prepare('REPLACE INTO tickets VALUES (?, ?)').run(id, JSON.stringify(next));
    return next;
  }
}
