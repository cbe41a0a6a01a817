import { availableParallelism } from 'node:os';

export default {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['<rootDir>/test/live/', '<rootDir>/test/release/'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': [
      'ts-jest',
      {
        useESM: true,
        tsconfig: {
          module: 'ESNext',
          moduleResolution: 'bundler',
          target: 'ES2023',
          isolatedModules: true,
          esModuleInterop: true,
        },
      },
    ],
  },
  moduleNameMapper: {
    '^toolpack-runtime$': '<rootDir>/sdk/index.ts',
    '^toolpack-runtime/kernel$': '<rootDir>/kernel/index.ts',
    '^toolpack-runtime/plugin$': '<rootDir>/kit/index.ts',
    '^toolpack-runtime/([\\w/-]+)$': '<rootDir>/sdk/$1/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  // Jest would leave one of two cores idle, and most tests wait for a process or a socket.
  maxWorkers: Math.max(2, availableParallelism() - 1),
  // A limit on hangs, not on speed: real processes and servers start slowly on a busy machine.
  testTimeout: 60_000,
};
