import base from './jest.config.js';

export default {
  ...base,
  roots: ['<rootDir>/test/live'],
  testPathIgnorePatterns: [],
  verbose: true,
  // A local model on a CPU is slow to load and to answer.
  testTimeout: 300_000,
};
