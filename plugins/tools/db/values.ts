import { isRecord } from 'toolpack-runtime/plugin';

/** A value of any engine as JSON that loses nothing. */
export function toJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (Object.is(value, -0)) return '-0';
  if (ArrayBuffer.isView(value)) return { $base64: Buffer.from(value as Uint8Array).toString('base64') };
  return value;
}

/** An argument as a value to bind. It takes what `toJson` gives, and stores any other object or array as JSON. */
export function fromJson(value: unknown): string | number | boolean | Buffer | null {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64) {
    throw new Error(`The number ${value} may have lost digits on its way. Give an integer of this size as a string.`);
  }
  if (isRecord(value) && typeof value.$base64 === 'string') return bytesOf(value.$base64);
  if (value === undefined || value === null) return null;
  return typeof value === 'object' ? JSON.stringify(value) : (value as string | number | boolean);
}

/** Node passes over what is not base64, and other bytes than were meant would be stored. */
function bytesOf(base64: string): Buffer {
  const digits = base64.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1) throw new Error('The value of "$base64" is not base64.');
  return Buffer.from(digits, 'base64');
}
