import { describe } from '@jest/globals';
import { agentsSuite } from './suite.js';
import { MODES } from './support.js';

describe.each(Object.keys(MODES))('%s agents', (mode) => agentsSuite(MODES[mode]));
