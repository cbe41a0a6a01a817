import { createHash, randomBytes } from 'node:crypto';

/** The id itself if it fits `format`, or else a stand-in that is the same for a call and for its result. */
export function wireId(id: string, format: RegExp = /^[\w-]{1,40}$/): string {
  return format.test(id) ? id : createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}

/** An id for a call that came without one. */
export function syntheticId(vendor: string): string {
  return `${vendor}_${Date.now()}_${randomBytes(5).toString('hex')}`;
}
