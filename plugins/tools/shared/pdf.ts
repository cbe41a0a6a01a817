export const LARGEST_PDF_MB = 64;

export interface PdfReader {
  /** The text of each page, or a note on why there is none. `name` is what messages call the file. */
  textOf(bytes: Uint8Array, name: string, signal: AbortSignal): Promise<string>;
}

declare module 'toolpack-runtime/plugin' {
  interface Services {
    pdf: PdfReader;
  }
}

export const isPdf = (head: Uint8Array): boolean => /^\s*%PDF-\d/.test(new TextDecoder().decode(head.subarray(0, 64)));
