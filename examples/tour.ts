// The stand-in model of `npm start`. Its choices are a script, and all that it quotes comes from real tool calls.
import type { ModelRequest } from 'toolpack-runtime';
import { scripted } from 'toolpack-runtime/testing';

const resultsOf = ({ entries }: ModelRequest): string[] =>
  entries.flatMap((entry) => (entry.role === 'tool' ? entry.content : []));

export default scripted([
  {
    text: 'I will read the config and look for the plugin that it lists.',
    calls: [
      { name: 'fs.read_file', arguments: { path: 'toolpack.config.json' } },
      { name: 'fs.search', arguments: { path: 'examples/secret-redactor.ts', query: 'ctx.tap' } },
    ],
  },
  {
    text: 'Now two calls that the runtime should refuse.',
    calls: [
      { name: 'fs.read_file', arguments: { path: '../outside.txt' } },
      { name: 'fs.read_file', arguments: { pth: 'README.md' } },
    ],
  },
  (request) => {
    const [config, tap] = resultsOf(request);
    return `[scripted] toolpack.config.json holds:\n\n${config?.trim()}\n\nThe plugin in it taps a hook here:\n\n${tap?.trim()}`;
  },
]);
