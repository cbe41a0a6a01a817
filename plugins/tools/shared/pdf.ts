export const LARGEST_PDF_MB = 64;

export const isPdf = (head: Uint8Array): boolean => /^\s*%PDF-\d/.test(new TextDecoder().decode(head.subarray(0, 64)));
