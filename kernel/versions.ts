// semver's main module loads some forty files, of which these need a few.
import inRange from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';

export const isVersion = (version: string): boolean => valid(version) !== null;
export const isRange = (range: string): boolean => validRange(range) !== null;
export const satisfies = (version: string, range: string): boolean =>
  inRange(version, range, { includePrerelease: true });
