import type { CodeSplittingGroup } from 'rolldown';

const files = (...patterns: string[]): RegExp =>
  new RegExp(`/(${patterns.join('|')})\\.ts$`.replaceAll('/', '[\\\\/]'));

/**
 * Node spends about a millisecond on each file, however small, so what loads together is kept together. A chunk takes
 * the files named here and what they import statically, less what an earlier chunk has. The rest loads on first use.
 */
export const CHUNKS: CodeSplittingGroup[] = [
  { name: 'kernel', test: files('kernel/index') },
  {
    name: 'runtime',
    test: files(
      'sdk/index',
      'sdk/built-ins/provider-plugins',
      'kit/index',
      'plugins/(core/.+|workflow)/index',
      'plugins/safety/(secrets|workspace|policy|network)/index',
      'plugins/tools/pdf/index',
      'plugins/context/(tool-search|files|compaction|recovery)/index',
    ),
  },
  { name: 'packs', test: files('plugins/tools/(fs|exec|system|git|diff|coding|http|web|db|cloud)/index') },
];
