/** The files of the built-in workers, by name. The build fills this in, for a program that is bundled without them. */
export const embedded: Readonly<Record<string, string>> = {};
