import { extname } from 'node:path';

export const EXTENSIONS = {
  typescript: ['ts', 'tsx', 'mts', 'cts', 'js', 'jsx', 'mjs', 'cjs'],
  python: ['py', 'pyi'],
  go: ['go'],
  rust: ['rs'],
  java: ['java'],
  c: ['c'],
  // The C++ grammar reads C headers too, and the reverse does not hold.
  cpp: ['h', 'cc', 'cpp', 'cxx', 'hh', 'hpp', 'hxx'],
};
export type Language = keyof typeof EXTENSIONS;

export function languageOf(file: string): Language | undefined {
  const extension = extname(file).slice(1).toLowerCase();
  return (Object.keys(EXTENSIONS) as Language[]).find((language) => EXTENSIONS[language].includes(extension));
}

export const isTyped = (file: string): boolean => languageOf(file) === 'typescript';
