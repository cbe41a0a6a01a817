import base from './jest.config.js';

/** Suites that mostly wait for other processes: the command, servers, browsers and the compiler. */
export const SLOW = [
  'agents/(crash|fairness|reconnect|store)',
  'bundle/',
  'cli/',
  'cluster/',
  'console/browser',
  'docs',
  'mcp/(askers|client|conformance|revisions|sign-in)',
  'runtime/(declarations|support-desk)',
  'safety/',
  'tools/(coding-typescript|db|web-screenshot)',
].map((suite) => `/test/${suite}[^/]*\\.test\\.ts$`);

export default { ...base, testMatch: undefined, testRegex: SLOW };
