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
import { parseOr } from './json.js';
import { isOverflow } from './overflow.js';
import type { HttpResponse } from './transport.js';

const NO_CREDIT =
  /insufficient_quota|billing_(error|hard_limit)|credit[ _]balance|(spend|usage)_limit_(reached|exceeded)|reached your specified [\w ]*usage limits/i;
/** What a request holds is at fault, though the status may be 403, 500 or none at all. */
const BAD_CONTENT =
  /\w_policy|policy_violation|data_residency|content_filter|flagged|must alternate|jinja exception|image_(\w+_)?(too_|parse_)|empty_image|unsupported_image|image input is not supported|image: unknown format|(decode|load|process) (the )?image/i;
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
  const { error_code: code, max_side_length_pixels: side } = isRecord(detail.details) ? detail.details : detail;
  const names = [detail.code, detail.type, detail.status, code].filter((name) => typeof name === 'string').join(' ');
  const status = response?.status ?? statusOf(detail.code, names);
  const words = typeof detail.message === 'string' ? detail.message : JSON.stringify(detail.message ?? body);
  const said =
    side && !words.includes(`${side} pixels`) ? `${words} (An image may have ${side} pixels a side.)` : words;
  const message = `"${provider}" ${response ? `answered ${status}` : 'failed'}: ${cutText(said.trim(), 2000) || 'no reason given'}`;
  const headers = response?.headers ?? {};
  const retryAfter = delayOf(headers, detail.details, said);
  const evidence = `${names} ${said}`;

  if (status === 402 || NO_CREDIT.test(evidence)) {
    return advised(new ProviderError(message, 'QUOTA_EXCEEDED', response?.status ?? 402, body), { retryable: false });
  }
  if ((status === 403 || status === 500) && BAD_CONTENT.test(evidence)) return new InvalidRequestError(message, body);
  if (status === 401 || status === 403 || BAD_KEY.test(said)) return new AuthenticationError(message, body);
  if (isOverflow(status, evidence)) return new ContextOverflowError(message, body);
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
  if (body.error) return detailOf(body.error);
  const { raw, provider_name: upstream = 'upstream' } = isRecord(body.metadata) ? body.metadata : ({} as typeof body);
  if (!raw) return body;
  // OpenRouter wraps what the vendor behind it has said.
  const inner = detailOf(typeof raw === 'string' ? parseOr(raw) : raw);
  const said = typeof inner.message === 'string' ? inner.message : JSON.stringify(raw);
  return { ...inner, code: inner.code ?? body.code, message: `${body.message} (${upstream}): ${said}` };
}

function statusOf(code: unknown, names: string): number {
  if (Number(code) >= 400 && Number(code) < 600) return Number(code);
  return STATUS_BY_NAME.find(([pattern]) => pattern.test(names))?.[1] ?? 500;
}

/** In seconds. Gemini gives it in the body, an error inside a stream in words, and the others in a header. */
function delayOf(headers: HttpResponse['headers'], details: unknown, said: string): number | undefined {
  const after = headers['retry-after'];
  const inBody = Array.isArray(details) ? details.find((item) => item?.retryDelay)?.retryDelay : undefined;
  const delay = [
    Number(headers['retry-after-ms']) / 1000,
    Number(after),
    (Date.parse(after ?? '') - Date.now()) / 1000,
    Number.parseFloat(inBody),
    delayIn(said),
  ].find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, delay);
}

/** Reads "try again in 6.379s", "in 20ms", "in 1m12s" and "retry after 5 seconds". */
function delayIn(said: string): number {
  const [, minutes = 0, amount, unit] =
    /(?:try again in|retry after) (?:(\d+)m(?!s))?([\d.]+) ?(ms|s)/i.exec(said) ?? [];
  return Number(minutes) * 60 + Number(amount) / (unit === 'ms' ? 1000 : 1);
}
