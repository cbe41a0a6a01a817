// Facts and list prices as of December 2026, from the vendors' SDKs and the model catalogue of pi-ai 1.11 (MIT).
import type { ModelFacts } from './settings.js';
import type { VendorName } from './vendors.js';

export const DEFAULT_MODELS: Readonly<Record<VendorName, { readonly chat?: string; readonly embedding?: string }>> = {
  openai: { chat: 'gpt-6.2-sol', embedding: 'text-embedding-3-small' },
  anthropic: { chat: 'claude-sonnet-5-5' },
  gemini: { chat: 'gemini-3.8-flash', embedding: 'gemini-embedding-001' },
  xai: { chat: 'grok-4.7' },
  deepseek: { chat: 'deepseek-flash' },
  mistral: { chat: 'mistral-large-latest', embedding: 'mistral-embed' },
  openrouter: { chat: 'openrouter/auto', embedding: 'openai/text-embedding-3-small' },
  ollama: {},
};

const TO_HIGH = ['low', 'medium', 'high'];
const TO_XHIGH = [...TO_HIGH, 'xhigh'];
const TO_MAX = [...TO_XHIGH, 'max'];

// biome-ignore format: one model a line
export const MODELS: { readonly [Name in VendorName]?: Readonly<Record<string, ModelFacts>> } = {
  openai: {
    'gpt-6.3-astra': { context: 272_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [8, 40, 0.4, 10], above: [272_000, [16, 60, 0.8, 20]] },
    'gpt-6.2-sol': { context: 272_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [2, 10, 0.1, 2.5], above: [272_000, [4, 15, 0.2, 5]] },
    'gpt-6.1-terra': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_MAX], price: [1, 5, 0.05, 1.25], above: [272_000, [2, 7.5, 0.1, 2.5]] },
    'gpt-6-astra': { reasons: true, efforts: TO_MAX, price: [10, 50, 1, 12.5] },
    'gpt-6-luna': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_MAX], price: [0.1, 0.5, 0.01, 0.125], above: [272_000, [0.2, 0.75, 0.02, 0.25]] },
    'gpt-5.6-sol': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_MAX], price: [4, 20, 0.4, 5], above: [272_000, [8, 30, 0.8, 10]] },
    'gpt-5.6-terra': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_MAX], price: [2, 12, 0.2, 2.5], above: [272_000, [4, 18, 0.4, 5]] },
    'gpt-5.6-luna': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_MAX], price: [0.2, 1.2, 0.02, 0.25], above: [272_000, [0.4, 1.8, 0.04, 0.5]] },
    'gpt-5.5': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_XHIGH], price: [5, 30, 0.5], above: [272_000, [10, 45, 1]] },
    'gpt-5.4': { context: 272_000, output: 128_000, reasons: true, efforts: ['none', ...TO_XHIGH], price: [2.5, 15, 0.25], above: [272_000, [5, 22.5, 0.5]] },
    'gpt-5.4-pro': { context: 1_050_000, output: 128_000, reasons: true, efforts: ['medium', 'high', 'xhigh'], price: [30, 180, 30], above: [272_000, [60, 270, 60]] },
    'gpt-5.4-mini': { context: 400_000, output: 128_000, reasons: true, efforts: ['none', ...TO_XHIGH], price: [0.75, 4.5, 0.075] },
    'gpt-5.2': { context: 400_000, output: 128_000, reasons: true, efforts: ['none', ...TO_XHIGH], price: [1.75, 14, 0.175] },
    'gpt-5.1': { context: 400_000, output: 128_000, reasons: true, efforts: ['none', ...TO_HIGH], price: [1.25, 10, 0.125] },
    'gpt-4.1': { context: 1_047_576, output: 32_768, efforts: [], price: [2, 8, 0.5] },
    'gpt-4.1-mini': { context: 1_047_576, output: 32_768, efforts: [], price: [0.4, 1.6, 0.1] },
    'gpt-4o': { context: 128_000, output: 16_384, efforts: [], price: [2.5, 10, 1.25] },
    'gpt-4o-mini': { context: 128_000, output: 16_384, efforts: [], price: [0.15, 0.6, 0.075] },
    'text-embedding-3-small': { embeds: true, context: 8_192, price: [0.02, 0] },
    'text-embedding-3-large': { embeds: true, context: 8_192, price: [0.13, 0] },
  },
  anthropic: {
    'claude-fable-5-2': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [8, 40, 0.2, 10] },
    'claude-fable-5-1': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [10, 50, 0.25, 12.5] },
    'claude-opus-5-6': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [4, 20, 0.2, 5] },
    'claude-sonnet-5-6': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [2, 10, 0.1, 2.5] },
    'claude-opus-5-5': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [4, 20, 0.2, 5] },
    'claude-sonnet-5-5': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [2, 10, 0.1, 2.5] },
    'claude-haiku-5-5': { context: 1_000_000, output: 128_000, reasons: true, efforts: TO_MAX, price: [0.1, 0.5, 0.01, 0.125], above: [100_000, [0.5, 2.5, 0.05, 0.625]] },
    'claude-opus-4-8': { context: 1_000_000, output: 128_000, reasons: true, efforts: ['none', ...TO_MAX], price: [5, 25, 0.5, 6.25] },
    'claude-sonnet-4-6': { context: 1_000_000, output: 128_000, reasons: true, efforts: ['none', ...TO_HIGH, 'max'], price: [3, 15, 0.3, 3.75] },
    'claude-haiku-4-5': { context: 200_000, output: 64_000, reasons: true, price: [1, 5, 0.1, 1.25] },
  },
  gemini: {
    'gemini-4-argon': { context: 1_048_576, output: 32_768, reasons: true, efforts: TO_HIGH, price: [4, 20, 0.2] },
    'gemini-4-carbon': { context: 1_048_576, output: 32_768, reasons: true, efforts: TO_HIGH, price: [4, 20, 0.2] },
    'gemini-4-hydrogen': { context: 1_048_576, output: 65_536, reasons: true, efforts: TO_XHIGH, price: [1.5, 7.5, 0.075] },
    'gemini-4-neon': { context: 1_048_576, output: 65_536, reasons: true, efforts: TO_XHIGH, price: [3, 15, 0.15] },
    'gemini-3.8-flash': { context: 1_048_576, output: 65_536, reasons: true, efforts: TO_HIGH, price: [0.75, 3.75, 0.075], priceFrom: { '2027-01-01': [1.5, 7.5, 0.15] } },
    'gemini-3.5-flash': { context: 1_048_576, output: 65_536, reasons: true, efforts: ['minimal', ...TO_HIGH], price: [1.5, 9, 0.15] },
    'gemini-3.5-flash-lite': { context: 1_048_576, output: 65_536, reasons: true, efforts: ['minimal', ...TO_HIGH], price: [0.3, 2.5, 0.03] },
    'gemini-3.1-pro-preview': { context: 1_048_576, output: 65_536, reasons: true, efforts: TO_HIGH, price: [2, 12, 0.2], above: [200_000, [4, 18, 0.4]] },
    'gemini-2.5-flash': { context: 1_048_576, output: 65_536, reasons: true, price: [0.3, 2.5, 0.03] },
    'gemini-embedding-001': { embeds: true, context: 2_048 },
  },
  xai: {
    'grok-4.7': { context: 500_000, output: 500_000, reasons: true, efforts: TO_XHIGH, price: [2, 6, 0.5], above: [200_000, [4, 12, 1]] },
    'grok-4.6': { context: 500_000, output: 500_000, reasons: true, efforts: TO_XHIGH, price: [2, 6, 0.5], above: [200_000, [4, 12, 1]] },
  },
  deepseek: {
    'deepseek-flash': { context: 1_000_000, output: 384_000, reasons: true, efforts: ['none', 'low', 'high', 'max'], price: [0.3, 1.2, 0.006] },
    'deepseek-v4-pro': { context: 1_000_000, output: 384_000, reasons: true, efforts: ['none', 'high', 'max'], blind: true, price: [1.32, 3.96, 0.044] },
  },
  mistral: {
    'mistral-large-latest': { context: 1_048_576, output: 262_144, reasons: true, efforts: TO_HIGH, price: [0.7, 2.1, 0.07] },
    'mistral-medium-latest': { context: 262_144, output: 262_144, reasons: true, efforts: ['none', 'high'], price: [1.5, 7.5, 0.15] },
    'mistral-small-latest': { context: 262_144, output: 256_000, reasons: true, efforts: ['none', 'high'], price: [0.15, 0.6, 0.015] },
    'codestral-latest': { context: 256_000, output: 4_096, blind: true, efforts: [], price: [0.3, 0.9, 0.03] },
    'mistral-embed': { embeds: true, context: 8_192 },
  },
};
