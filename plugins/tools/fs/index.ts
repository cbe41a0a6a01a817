import { definePlugin, options } from 'toolpack-runtime/plugin';
import { inCategory } from '../shared/pack.js';
import { exists, globFiles, listDir, searchFiles, stat, tree } from './finding.js';
import { copy, createDir, deleteDir, deleteFile, move } from './organising.js';
import { guardOverwrites } from './overwrites.js';
import { batchRead, readFile, readFileRange } from './reading.js';
import { fileSettings } from './settings.js';
import { appendFile, batchWrite, replaceInFile, writeFile } from './writing.js';

export default definePlugin({
  manifest: {
    name: 'fs-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Reads, writes, finds and organises files in the workspace',
    kind: 'tools',
    requires: { workspace: '*', processes: '*', pdf: '*' },
    configSchema: options(fileSettings),
  },
  setup(ctx, { carefulEdits }) {
    const tools = [
      ...[readFile, readFileRange, batchRead],
      ...[writeFile, appendFile, replaceInFile(carefulEdits), batchWrite],
      ...[exists, stat, listDir, tree, searchFiles, globFiles],
      ...[createDir, move, copy, deleteFile, deleteDir],
    ];
    for (const definition of inCategory('filesystem', tools)) ctx.add('tools', definition);
    if (carefulEdits) guardOverwrites(ctx);
  },
});
