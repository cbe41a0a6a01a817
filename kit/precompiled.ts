import type { ValidateFunction } from 'ajv';

/**
 * Validators by `schemaKey`. The build fills this in for the package's own schemas,
 * so that starting up neither imports ajv nor compiles anything.
 */
export const precompiled: Readonly<Record<string, () => ValidateFunction>> = {};
