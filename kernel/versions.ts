// semver's main module loads some forty files, of which these need a few.
import inRange from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';

// Nearly all at start-up are "1.0.0" and "*", and semver's first parse compiles its patterns for several milliseconds.
export const isVersion = (version: string): boolean => version === '1.0.0' || valid(version) !== null;
export const isRange = (range: string): boolean => range === '*' || validRange(range) !== null;
export const satisfies = (version: string, range: string): boolean =>
  range === '*' || inRange(version, range, { includePrerelease: true });
