import { STATUS_CODES } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { cutText, type Fetched, type FetchOptions, type Network, type SDKError } from 'toolpack-runtime/plugin';

/** The fields that matter here of Netlify's `deploy`. */
export interface Deploy {
  readonly id: string;
  readonly state: string;
  /** The SHA-1 digests of the files that Netlify lacks. */
  readonly required?: readonly string[] | null;
  readonly title?: string | null;
  readonly ssl_url?: string;
  readonly deploy_ssl_url?: string;
  readonly created_at?: string;
  readonly published_at?: string | null;
  readonly error_message?: string | null;
}

interface Account {
  readonly baseUrl: string;
  readonly token: string;
  readonly network: Network;
  readonly signal: AbortSignal;
}

const ATTEMPTS = 4;
const LONGEST_WAIT_MS = 60_000;
const UPLOAD_MS = 300_000;

/** The deploys of one site, through Netlify's REST API. */
export class Site {
  constructor(
    private readonly id: string,
    private readonly account: Account,
  ) {}

  async status(deployId: string): Promise<object> {
    return summary(await this.get(deployId));
  }

  async list(count: number): Promise<object[]> {
    return (await this.#call<Deploy[]>(`/sites/${this.id}/deploys?per_page=${count}`)).slice(0, count).map(summary);
  }

  get(deployId: string): Promise<Deploy> {
    return this.#call(`/sites/${this.id}/deploys/${deployId}`);
  }

  /** `files` maps each path to its SHA-1. With `async`, Netlify compares them after it has answered. */
  create(files: Record<string, string>, title?: string): Promise<Deploy> {
    return this.#call(`/sites/${this.id}/deploys${title ? `?title=${encodeURIComponent(title)}` : ''}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ files, async: true }),
    });
  }

  async upload(deployId: string, path: string, body: Uint8Array, signal: AbortSignal): Promise<void> {
    await this.#call(`/deploys/${deployId}/files${path.split('/').map(encodeURIComponent).join('/')}`, {
      method: 'PUT',
      headers: { 'content-type': 'application/octet-stream' },
      body,
      signal,
      timeoutMs: UPLOAD_MS,
    });
  }

  async #call<Reply>(path: string, options: FetchOptions = {}): Promise<Reply> {
    const { baseUrl, token, network } = this.account;
    const { signal = this.account.signal } = options;
    const request = { ...options, signal, headers: { ...options.headers, authorization: `Bearer ${token}` } };
    for (let attempt = 1; ; attempt++) {
      // A POST that failed half way may have made its deploy already.
      const mayRepeat = attempt < ATTEMPTS && options.method !== 'POST';
      const response = await network.fetch(baseUrl.replace(/\/$/, '') + path, request).catch((error: SDKError) => {
        if (!mayRepeat || error.code !== 'FETCH_FAILED') throw error;
      });
      if (response) {
        const { status } = response;
        const body = new TextDecoder().decode(await response.bytes());
        if (status < 300) return JSON.parse(body || '{}');
        if (!(status === 429 ? attempt < ATTEMPTS : mayRepeat && status >= 500)) throw refusal(status, body);
      }
      await sleep(pause(attempt, response || undefined), undefined, { signal });
    }
  }
}

export function summary(deploy: Deploy): object {
  const { id, state, title, ssl_url, deploy_ssl_url, created_at, published_at, error_message } = deploy;
  const fields = {
    id,
    state,
    title,
    url: ssl_url,
    deployUrl: deploy_ssl_url,
    createdAt: created_at,
    publishedAt: published_at,
    error: error_message,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

/** Netlify gives the end of a rate limit in seconds since 1970. */
function pause(attempt: number, response?: Fetched): number {
  const untilReset = response?.status === 429 ? Number(response.headers['x-ratelimit-reset']) * 1000 - Date.now() : 0;
  return Math.min(Math.max(untilReset || 0, 125 * 2 ** attempt), LONGEST_WAIT_MS);
}

function refusal(status: number, body: string): Error {
  const advice = {
    401: ' Check NETLIFY_AUTH_TOKEN or netlify.token.',
    404: ' Check the ids of the site and the deploy.',
  }[status];
  return new Error(`Netlify answered ${status} ${STATUS_CODES[status]}: ${cutText(body, 300)}${advice ?? ''}`);
}
