import type { RetryAdvice, SDKError } from 'toolpack-runtime/plugin';
import {
  AuthenticationError,
  ContextOverflowError,
  cutText,
  InvalidRequestError,
  isRecord,
  ProviderError,
  RateLimitError,
  TimeoutError,
} from 'toolpack-runtime/plugin';
import type { HttpResponse } from './transport.js';

const OVERFLOW =
  /context_length_exceeded|request_too_large|prompt is too long|maximum (context|prompt) length|too large for model with|exceeds? (the )?(\w+ )?context (window|size|length|limit)|input token count.*exceeds the maximum/i;
const NO_CREDIT = /insufficient_quota|billing_(error|hard_limit)|credit balance is too low/i;
const BAD_KEY = /API key not valid|API key expired|incorrect API key/i;

/** An error inside a 200 has no status of its own, so its name stands in for one. */
const STATUS_BY_NAME: readonly (readonly [RegExp, number])[] = [
  [/authentication|permission|invalid_api_key/, 401],
  [/rate_limit|too_many_requests/, 429],
  [/overloaded/, 529],
  [/not_found/, 404],
  [/invalid_/, 400],
];

/** The typed error for what a server sent: the body of an HTTP failure, or an error event of a stream. */
export function failureOf(provider: string, body: unknown, response?: Omit<HttpResponse, 'body'>): SDKError {
  const detail = detailOf(body);
  const names = [detail.code, detail.type, detail.status].filter((name) => typeof name === 'string').join(' ');
  const status = response?.status ?? statusOf(detail.code, names);
  const said = typeof detail.message === 'string' ? detail.message : JSON.stringify(detail.message ?? body);
  const message = `"${provider}" ${response ? `answered ${status}` : 'failed'}: ${cutText(said.trim(), 2000) || 'no reason given'}`;
  const headers = response?.headers ?? {};
  const retryAfter = delayOf(headers, detail.details);
  const evidence = `${names} ${said}`;

  if (status === 402 || NO_CREDIT.test(evidence)) {
    return advised(new ProviderError(message, 'QUOTA_EXCEEDED', response?.status ?? 402, body), { retryable: false });
  }
  if (status === 401 || status === 403 || BAD_KEY.test(said)) return new AuthenticationError(message, body);
  if (status === 413 || (status !== 429 && OVERFLOW.test(evidence))) return new ContextOverflowError(message, body);
  if (status >= 300 && status < 400) {
    const advice = `It redirects to ${headers.location}. Correct providers.${provider}.baseUrl.`;
    return new InvalidRequestError(`"${provider}" answered ${status}. ${advice}`);
  }
  const verdict = headers['x-should-retry'];
  const retryable = verdict === undefined ? undefined : verdict === 'true';
  return advised(byStatus(status, message, body), { retryable, retryAfter });
}

function byStatus(status: number, message: string, cause: unknown): SDKError {
  if (status === 429) return new RateLimitError(message, undefined, cause);
  if (status === 408 || status === 504) return new TimeoutError(message, cause);
  if (status < 500 && status !== 409) return new InvalidRequestError(message, cause);
  return new ProviderError(message, undefined, status, cause);
}

function advised(error: SDKError, advice: RetryAdvice): SDKError {
  return Object.assign(error, Object.fromEntries(Object.entries(advice).filter(([, value]) => value !== undefined)));
}

function detailOf(body: unknown): Record<string, unknown> {
  if (Array.isArray(body)) return detailOf(body[0]);
  if (!isRecord(body)) return { message: body ?? '' };
  return body.error ? detailOf(body.error) : body;
}

function statusOf(code: unknown, names: string): number {
  if (Number(code) >= 400 && Number(code) < 600) return Number(code);
  return STATUS_BY_NAME.find(([pattern]) => pattern.test(names))?.[1] ?? 500;
}

/** In seconds. Gemini gives it in the body, and the others in a header that may hold a date. */
function delayOf(headers: HttpResponse['headers'], details: unknown): number | undefined {
  const after = headers['retry-after'];
  const inBody = Array.isArray(details) ? details.find((item) => item?.retryDelay)?.retryDelay : undefined;
  const delay = [
    Number(headers['retry-after-ms']) / 1000,
    Number(after),
    (Date.parse(after ?? '') - Date.now()) / 1000,
    Number.parseFloat(inBody),
  ].find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, delay);
}
