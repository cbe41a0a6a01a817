import { createRequire } from 'node:module';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import type { Terminal } from './terminal.js';

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

/** The subcommands and their flags. Each is imported only when it runs, and hands its exit code to `finish`. */
export function createProgram(terminal: Terminal, finish: (code: number) => void): Command {
  const { version } = createRequire(import.meta.url)('../package.json');
  const program = new Command('toolpack')
    .description('Run agents whose every part is a plugin')
    .version(version)
    .exitOverride();
  const subcommand = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option('--trust', "trust this folder's config without asking")
      .option('-y, --yes', 'trust the config and approve every call');
  const loading = (usage: string, description: string): Command =>
    subcommand(usage, description)
      .option('-c, --config <path>', 'the project config file, or its folder')
      .option('--sandbox', 'have the operating system confine commands, and do not ask about them')
      .option('-p, --plugin <spec>', 'also load this plugin (repeatable)', (spec, all: string[] = []) => [
        ...all,
        spec,
      ]);
  const withModel = (usage: string, description: string): Command =>
    loading(usage, description)
      .option('--provider <name>', 'the provider to use')
      .option('--model <id>', 'the model to use');

  withModel('run [task...]', 'Do a task. A final - adds stdin to it, and with no task stdin is the task')
    .option('--mode <name>', 'the mode to run in, such as agent or chat')
    .option('--accept-edits', 'do not ask before files in the workspace are changed')
    .option('--max-rounds <n>', 'the most rounds of tool calls (default 50)', wholeNumber)
    .option('--continue', 'go on with the last conversation of this folder')
    .addOption(new Option('--no-store', 'do not store the conversation').conflicts('continue'))
    .option('--json', 'print every event as a line of JSON')
    .option('--watch', 'reload plugins and config when their files change')
    .action(async (words, flags) => finish(await (await import('./commands/run.js')).run(words, flags, terminal)));

  withModel('chat', 'Talk with an agent in the terminal')
    .option('--accept-edits', 'do not ask before files in the workspace are changed')
    .option('--continue', 'take up the last conversation of this folder')
    .option('--mode <name>', 'the mode to start in, such as agent or chat')
    .option('--max-rounds <n>', 'the most rounds of tool calls in a turn (default 50)', wholeNumber)
    .action(async (flags) => finish(await (await import('./commands/chat.js')).chat(flags, terminal)));

  loading('call <tool> [json]', 'Call one tool, without a model')
    .option('--mode <name>', 'the mode whose limits apply')
    .action(async (name, json, flags) =>
      finish(await (await import('./commands/call.js')).call(name, json ?? '', flags, terminal)),
    );

  loading('plugins', 'List the plugins in order, with their sources, contributions and taps')
    .option('--json', 'print the list as JSON')
    .action(async (flags) => finish(await (await import('./commands/plugins.js')).plugins(flags, terminal)));

  loading('check', 'Report every problem in the config and the plugins').action(async (flags) =>
    finish(await (await import('./commands/check.js')).check(flags, terminal)),
  );

  loading('mcp', 'Offer the loaded tools to an MCP host, over stdio')
    .option('--mode <name>', 'the mode whose limits apply')
    .option('--watch', 'reload plugins and config when their files change')
    .action(async (flags) => finish(await (await import('./commands/mcp.js')).mcp(flags, terminal)));

  loading('login <server>', 'Sign in to an MCP server, given by its name in the config or by its URL').action(
    async (name, flags) => finish(await (await import('./commands/login.js')).login(name, flags, terminal)),
  );

  withModel('serve', 'Serve persistent agents over WebSocket')
    .option('--port <n>', 'the port to listen on (default 5200)', wholeNumber)
    .option('--host <address>', 'the address to listen on (default 127.0.0.1)')
    .option('--data <file>', 'where agents are kept (default .toolpack/agents.db)')
    .option('--no-auth', 'let any local client in, without a token')
    .option('--watch', 'reload plugins and config when their files change')
    .action(async (flags) => finish(await (await import('./commands/serve.js')).serve(flags, terminal)));

  withModel('worker', 'Run the turns of a cluster')
    .option('--watch', 'reload plugins and config when their files change')
    .action(async (flags) => finish(await (await import('./commands/worker.js')).worker(flags, terminal)));

  subcommand('copy-store <file> <url>', 'Copy the agents of a SQLite file into PostgreSQL').action(async (file, url) =>
    finish(await (await import('./commands/copy-store.js')).copyStore(file, url, terminal)),
  );

  subcommand('new', 'Write a new plugin, with its test, into a folder')
    .addArgument(new Argument('<kind>').choices(['plugin', 'tools', 'provider']))
    .argument('<name>')
    .action(async (kind, name) => finish(await (await import('./commands/new.js')).scaffold(kind, name)));

  subcommand('eject <name>', 'Write the source of a built-in plugin or provider into a folder, to change it').action(
    async (name) => finish(await (await import('./commands/eject.js')).eject(name)),
  );

  return program;
}
