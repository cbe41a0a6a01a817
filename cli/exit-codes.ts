/** A signal ends the command with 128 plus its number, so Ctrl+C gives 130. */
export const EXIT = { ok: 0, failed: 1, usage: 2, incomplete: 3 } as const;
