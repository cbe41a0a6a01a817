// `npm start`: the main job on this repository's own config, with a real model if there is one.
import { main } from '../cli/main.js';
import { findProvider, HOW_TO_CONNECT } from '../cli/provider.js';
import { withEngine } from '../cli/runtime.js';
import { Terminal } from '../cli/terminal.js';

const TASK = 'Read toolpack.config.json and the plugin that it lists, then say in two sentences what they set up.';

const given = process.argv.slice(2);
const terminal = new Terminal(new AbortController().signal, () => process.exit(130));
// If the config is faulty, the command below says so.
const needsTour =
  given.length === 0 && !(await withEngine({ trust: true }, terminal, {}, findProvider).catch(() => true));

if (needsTour) {
  terminal.say(
    'No model was found, so this is a tour: the model is scripted. The plugins, tools and files are real.',
    'yellow',
  );
  terminal.say(`${HOW_TO_CONNECT}\n`, 'yellow');
}
await main([
  'run',
  '--trust',
  ...(needsTour ? ['--plugin', './examples/tour.ts'] : []),
  ...(given.length > 0 ? given : [TASK]),
]);
