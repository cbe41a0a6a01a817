// semver's main module loads some forty files, of which these need a few.
import inRange from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';

export const isVersion = (version: string): boolean => valid(version) !== null;
// Nearly every range at start-up is "*", and semver's first parse compiles its patterns for several milliseconds.
export const isRange = (range: string): boolean => range === '*' || validRange(range) !== null;
export const satisfies = (version: string, range: string): boolean =>
  range === '*' || inRange(version, range, { includePrerelease: true });
