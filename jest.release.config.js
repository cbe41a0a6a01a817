import base from './jest.config.js';

export default {
  ...base,
  roots: ['<rootDir>/test/release'],
  testPathIgnorePatterns: [],
  verbose: true,
  // Each install may compile SQLite, and one test runs the whole suite.
  testTimeout: 1_800_000,
};
