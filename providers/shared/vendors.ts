import type { Host } from 'toolpack-runtime/plugin';

export interface Vendor {
  readonly displayName: string;
  readonly baseUrl: string;
  readonly baseUrlVariable?: string;
  /** Holds one `Name: value` a line. They go only where the vendor's key goes. */
  readonly headersVariable?: string;
  /** Read in this order, after `TOOLPACK_<NAME>_KEY`. */
  readonly keyVariables: readonly string[];
  readonly maxTools?: number;
  /** On the vendor's own host, thoughts and calls never come as text. */
  readonly parsesReplies?: boolean;
}

/** In the order in which a provider is picked when none is configured. */
const vendors = {
  openai: {
    displayName: 'OpenAI',
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariable: 'OPENAI_BASE_URL',
    headersVariable: 'OPENAI_CUSTOM_HEADERS',
    keyVariables: ['OPENAI_API_KEY'],
    parsesReplies: true,
    maxTools: 128,
  },
  anthropic: {
    displayName: 'Anthropic',
    baseUrl: 'https://api.anthropic.com',
    baseUrlVariable: 'ANTHROPIC_BASE_URL',
    headersVariable: 'ANTHROPIC_CUSTOM_HEADERS',
    keyVariables: ['ANTHROPIC_API_KEY'],
    parsesReplies: true,
  },
  gemini: {
    displayName: 'Google Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
    parsesReplies: true,
    maxTools: 512,
  },
  xai: { displayName: 'xAI', baseUrl: 'https://api.x.ai/v1', keyVariables: ['XAI_API_KEY'], maxTools: 200 },
  deepseek: {
    displayName: 'DeepSeek',
    baseUrl: 'https://api.deepseek.com',
    keyVariables: ['DEEPSEEK_API_KEY'],
    maxTools: 128,
  },
  mistral: {
    displayName: 'Mistral',
    baseUrl: 'https://api.mistral.ai/v1',
    keyVariables: ['MISTRAL_API_KEY'],
    maxTools: 128,
  },
  openrouter: {
    displayName: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
    // It routes to many vendors, so the lowest of their limits holds.
    maxTools: 128,
  },
  ollama: {
    displayName: 'Ollama',
    baseUrl: 'http://127.0.0.1:11434',
    baseUrlVariable: 'OLLAMA_HOST',
    keyVariables: ['OLLAMA_API_KEY'],
  },
};

export type VendorName = keyof typeof vendors;
export const VENDORS: Readonly<Record<VendorName, Vendor>> = vendors;

export function ownKeyVariable(providerName: string): string {
  return `TOOLPACK_${providerName.toUpperCase().replace(/\W/g, '_')}_KEY`;
}

export function keyVariablesOf(vendor: VendorName): string[] {
  return [ownKeyVariable(vendor), ...VENDORS[vendor].keyVariables];
}

/** The first of these variables that is set. A value from a file with CRLF endings comes with a stray CR. */
export function firstSet(env: Host['env'], variables: readonly string[]): string | undefined {
  return variables.map((variable) => env[variable]?.trim()).find(Boolean);
}

/** The headers in the value of a `headersVariable`. */
export function headersIn(lines: string = ''): [string, string][] {
  return [...lines.matchAll(/([^:\n]*):([^\n]*)/g)].map(([, name = '', value = '']) => [name.trim(), value.trim()]);
}

/** Ollama's own tools take a bare host too, with or without a port. */
export function ollamaUrl(host: string): string {
  if (host.includes('://')) return host;
  const [, name = '', port = ':11434', path = ''] = /^(.*?)(:\d+)?(\/.*)?$/.exec(host) ?? [];
  return `http://${name === '' || name === '0.0.0.0' ? '127.0.0.1' : name}${port}${path}`;
}
