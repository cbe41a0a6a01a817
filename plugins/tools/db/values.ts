import { isRecord } from '../../../schemas/support/values.js';

/** A value of any engine as JSON that loses nothing. */
export function toJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (ArrayBuffer.isView(value)) return { $base64: Buffer.from(value as Uint8Array).toString('base64') };
  return value;
}

/** An argument as a value to bind. It takes what `toJson` gives, and stores any other object or array as JSON. */
export function fromJson(value: unknown): string | number | boolean | Buffer | null {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64) {
    throw new Error(`The number ${value} may have lost digits on its way. Give an integer of this size as a string.`);
  }
  if (isRecord(value) && typeof value.$base64 === 'string') return Buffer.from(value.$base64, 'base64');
  if (value === undefined || value === null) return null;
  return typeof value === 'object' ? JSON.stringify(value) : (value as string | number | boolean);
}
