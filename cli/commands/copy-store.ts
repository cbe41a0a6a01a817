import { copyToPostgres } from '../../sdk/agents/copy.js';
import { EXIT } from '../exit-codes.js';
import type { Terminal } from '../terminal.js';

export async function copyStore(file: string, url: string, terminal: Terminal): Promise<number> {
  const { images, records } = await copyToPostgres(file, url, (message) => terminal.say(message, 'yellow'));
  process.stdout.write(`The database has all ${images} images of ${file}. ${records} records were added.\n`);
  return EXIT.ok;
}
