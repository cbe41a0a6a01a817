import { either, flag, type InferInput, list, options, text } from './json-schema.js';

const entry = text('', { minLength: 1 });

/**
 * The fields of `security.sandbox`, for a plugin that takes or passes on such settings.
 * @example const configSchema = options({ sandbox: options(sandboxGrants) });
 */
export const sandboxGrants = {
  allowWrite: list('Folders and files that commands may change, beside the workspace', entry),
  denyRead: list('Folders and files to hide, beside the usual credentials', entry),
  allowRead: list('Folders and files to show although they would be hidden', entry),
  allowedHosts: list('The only hosts that commands can reach: host, host:port, *.domain or address/prefix', entry),
  allowEnv: list('Variables to pass on although they would be withheld', entry),
};

export const sandboxSchema = either(
  flag('true has the operating system confine the processes. An object does too, and says what more to allow or hide'),
  options(sandboxGrants),
);

export type SandboxGrants = InferInput<{ properties: typeof sandboxGrants }>;
