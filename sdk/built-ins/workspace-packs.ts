// The packs share most of their code, so they load as one module: one file to read instead of a dozen chunks.
export { default as coding } from '../../plugins/tools/coding/index.js';
export { default as diff } from '../../plugins/tools/diff/index.js';
export { default as exec } from '../../plugins/tools/exec/index.js';
export { default as fs } from '../../plugins/tools/fs/index.js';
export { default as git } from '../../plugins/tools/git/index.js';
export { default as lemmy } from '../../plugins/tools/lemmy/index.js';
export { default as system } from '../../plugins/tools/system/index.js';
