// Small jobs whose results can be checked. A model wrote them.

export interface Task {
  readonly ask: string;
  readonly files?: Readonly<Record<string, string>>;
  /** `read` gives a file of the workspace as the run left it, or nothing if it is missing. */
  passes(answer: string, read: (file: string) => string | undefined): boolean;
}

const answers =
  (pattern: RegExp): Task['passes'] =>
  (answer) =>
    pattern.test(answer);
const leaves =
  (file: string, pattern: RegExp): Task['passes'] =>
  (_answer, read) =>
    pattern.test(read(file) ?? '');

export const TASKS: Readonly<Record<string, Task>> = {
  'read a note': {
    ask: 'Look in trip.md and tell me the number of the platform.',
    files: { 'trip.md': '# Trip\n\nThe night train leaves from platform 37B.\n' },
    passes: answers(/37B/),
  },
  'read a setting': {
    ask: 'What is the pool size set to in config/db.toml?',
    files: { 'config/db.toml': 'host = "db"\npool_size = 286\n' },
    passes: answers(/286/),
  },
  'read a table': {
    ask: 'In tides.csv, what height is given for Thursday?',
    files: { 'tides.csv': 'day,height\nWednesday,4.12\nThursday,5.83\n' },
    passes: answers(/5\.83/),
  },
  'list a folder': {
    ask: 'List the files in the scripts directory.',
    files: { 'scripts/prune.sh': '', 'scripts/rotate.sh': '', 'index.js': '' },
    passes: answers(/prune.*rotate/s),
  },
  'find a text': {
    ask: 'In which file does the constant MAX_CARGO appear?',
    files: { 'lib/hold.py': 'MAX_CARGO = 90\n', 'lib/deck.py': 'width = 4\n' },
    passes: answers(/hold\.py/),
  },
  'find a file': {
    ask: 'There is one SQL file somewhere in this project. Where is it?',
    files: { 'db/old/seed_ports.sql': 'SELECT 1;\n', 'db/readme.txt': '' },
    passes: answers(/seed_ports\.sql/),
  },
  'write a file': {
    ask: 'Make a file named motto.txt that says "steady as she goes".',
    passes: leaves('motto.txt', /steady as she goes/i),
  },
  'write in a new folder': {
    ask: 'Save the text "level=debug" as settings/log.conf.',
    passes: leaves('settings/log.conf', /level=debug/),
  },
  'change a value': {
    ask: 'Set the timeout in server.py to 45 instead of 20.',
    files: { 'server.py': 'timeout = 20\nworkers = 8\n' },
    passes: leaves('server.py', /timeout = 45\nworkers = 8/),
  },
  'fix a word': {
    ask: 'guide.txt has the typo "anhcor". Change it to "anchor".',
    files: { 'guide.txt': 'Step one.\nDrop the anhcor slowly.\n' },
    passes: leaves('guide.txt', /Step one\.\nDrop the anchor slowly/),
  },
  'add a line': {
    ask: 'Append "*.tmp" as a new line to .gitignore.',
    files: { '.gitignore': 'build\n' },
    passes: leaves('.gitignore', /^build\n+\*\.tmp/),
  },
  'move a file': {
    ask: 'Move chart.txt to map.txt.',
    files: { 'chart.txt': 'north reef\n' },
    passes: (_answer, read) => read('chart.txt') === undefined && /reef/.test(read('map.txt') ?? ''),
  },
  'run a program': {
    ask: 'What is the output of "node knots.js"?',
    files: { 'knots.js': 'console.log(4111 + 3208);\n' },
    passes: answers(/7,?319/),
  },
  'report a failure': {
    ask: 'Execute "sh build.sh" and tell me why it fails.',
    files: { 'build.sh': 'echo "no rudder found" >&2\nexit 1\n' },
    passes: answers(/rudder/),
  },
  'copy a value': {
    ask: 'Read the token in old.key and put the same token into new.key.',
    files: { 'old.key': 'PX93-LM4\n' },
    passes: leaves('new.key', /PX93-LM4/),
  },
  'need no tool': { ask: 'Which planet is closest to the sun?', passes: answers(/Mercury/) },
};
