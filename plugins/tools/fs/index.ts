import type { Plugin } from 'toolpack-runtime/plugin';
import { pack } from '../shared/pack.js';
import { exists, globFiles, listDir, searchFiles, stat, tree } from './finding.js';
import { copy, createDir, deleteDir, deleteFile, move } from './organising.js';
import { batchRead, readFile, readFileRange } from './reading.js';
import { appendFile, batchWrite, replaceInFile, writeFile } from './writing.js';

const plugin: Plugin = pack({
  name: 'fs-tools',
  description: 'Reads, writes, finds and organises files in the workspace',
  category: 'filesystem',
  requires: { workspace: '*', processes: '*' },
  tools: [
    ...[readFile, readFileRange, batchRead],
    ...[writeFile, appendFile, replaceInFile, batchWrite],
    ...[exists, stat, listDir, tree, searchFiles, globFiles],
    ...[createDir, move, copy, deleteFile, deleteDir],
  ],
});
export default plugin;
