import base from './jest.config.js';
import { SLOW } from './jest.slow.config.js';

export default { ...base, testPathIgnorePatterns: [...base.testPathIgnorePatterns, ...SLOW] };
