import { fileURLToPath } from 'node:url';
import type { Plugin } from 'rolldown';

const IN_SDK = /node_modules[\\/](openai|@anthropic-ai[\\/]sdk)[\\/]/;
const HEADER_MAP = JSON.stringify(fileURLToPath(new URL('header-map.ts', import.meta.url)));

/** Where OpenAI's client takes on its hundreds of endpoint classes. Without these lines they drop out of the bundle. */
const RESOURCES = /^( +this\.\w+ = new API\.\w+\(this\)|OpenAI\.\w+ = \w+);$/gm;

/**
 * The SDKs of OpenAI and Anthropic only address and sign requests (providers/shared/sdk-client.ts), so this keeps them
 * from loading more than that takes. Merely naming Node's `Headers` or `ReadableStream` loads fetch and Web Streams.
 */
export const leanVendorSdks: Plugin = {
  name: 'lean-vendor-sdks',
  transform: {
    filter: { id: /node_modules[\\/](openai|@anthropic-ai[\\/]sdk)[\\/](client|internal[\\/]headers)\.mjs$/ },
    handler(code) {
      const lean = code.replace(RESOURCES, '').replaceAll('globalThis.ReadableStream &&', 'false &&');
      return `import { HeaderMap as Headers } from ${HEADER_MAP};${lean}`;
    },
  },
};

/** Their modules only define things, though their packages do not say so. */
export const hasSideEffects = (id: string): boolean | undefined => (IN_SDK.test(id) ? false : undefined);
