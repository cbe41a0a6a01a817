import { integer, record, text } from 'toolpack-runtime/plugin';

export const url = text('An http:// or https:// URL');
export const headers = record('Request headers', text(''));
export const timeout = integer('The time limit in milliseconds', { minimum: 1, maximum: 600_000, default: 30_000 });
