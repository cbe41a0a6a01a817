import { describe } from '@jest/globals';

/** `describe` for tests that need what `variable` names. Without it they are skipped, or fail where that is required. */
export function describeWith(variable) {
  if (process.env[variable]) return describe;
  if (process.env.TOOLPACK_TEST_REQUIRE_SERVICES) throw new Error(`${variable} is not set. See .ci/services.`);
  return describe.skip;
}

/** Calls a tool that should work, and gives its text. */
export async function succeeding(sdk, name, args) {
  const { content, isError } = await sdk.callTool(name, args);
  if (isError) throw new Error(`${name} failed: ${content}`);
  return content;
}

/** Calls a tool that should fail, and gives its message. */
export async function failing(sdk, name, args) {
  const { content, isError } = await sdk.callTool(name, args);
  if (!isError) throw new Error(`${name} should have failed, but gave: ${content}`);
  return content;
}

/** The JSON of a result, without the notes after it. */
export const jsonOf = (content) => JSON.parse(content.replace(/\n\[[A-Z\d].*\]$/gm, ''));
