import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import { isRecord, type ToolCall } from 'toolpack-runtime/plugin';

const TICKET_MS = 7 * 24 * 3600 * 1000;

export const UNSIGNED = 'Not run. This server cannot tell that it made this call.';

/** A database may store a page's messages with their keys in another order. */
const sorted = (_key: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Vouches for what a page is given and sends back, within one session. */
export class Signer {
  /** `used` holds the tickets that have been redeemed, until they expire. */
  constructor(
    private readonly secret: string | Buffer,
    private readonly session: string | undefined,
    private readonly used: Map<string, number>,
  ) {}

  sign(...subjects: unknown[]): string {
    return createHmac('sha256', this.secret)
      .update(JSON.stringify([this.session, ...subjects], sorted))
      .digest('base64url');
  }

  isSigned(signature: string, ...subjects: unknown[]): boolean {
    const [given, right] = [Buffer.from(signature), Buffer.from(this.sign(...subjects))];
    return given.length === right.length && timingSafeEqual(given, right);
  }

  /** Says that this server's model made the call, and that it has not run. */
  ticketFor({ id, name, arguments: args }: ToolCall): string {
    const serial = `${Date.now() + TICKET_MS}_${randomUUID()}`;
    return `${serial}.${this.sign(serial, id, name, args)}`;
  }

  /** Uses the ticket up, or says why it does not hold. */
  redeem(ticket: string, { id, name, arguments: args }: ToolCall): string | undefined {
    const [, serial = '', signature = ''] = /^([^.]*)\.(.*)$/s.exec(ticket) ?? [];
    const expires = Number.parseInt(serial, 10);
    if (!this.isSigned(signature, serial, id, name, args)) return UNSIGNED;
    if (expires < Date.now()) return 'Not run. It has waited for more than a week.';
    if (this.used.has(ticket)) return 'This call has been answered before, and may have taken effect then.';
    for (const [old, until] of this.used) {
      if (until >= Date.now()) break;
      this.used.delete(old);
    }
    this.used.set(ticket, expires);
    return undefined;
  }

  /** For a call that is still open after all. */
  giveBack(ticket: string): void {
    this.used.delete(ticket);
  }
}
