// A mode is a plugin as it stands. Tools outside it are refused, not only hidden.
import { createMode } from 'toolpack-runtime';

export default createMode({
  name: 'review',
  displayName: 'Review',
  systemPrompt: 'Review the code that you are pointed to. Report faults with their file and line. Change nothing.',
  allowedTools: ['fs.read_file', 'fs.read_file_range', 'fs.list_dir', 'fs.search', 'git.diff', 'git.log'],
});
