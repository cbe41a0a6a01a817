// Imports a folder of safetensors into the Ollama at OLLAMA_HOST, for the live suite.
// Usage: npx tsx scripts/live-import.ts NAME FOLDER [TEMPLATE_FILE]
// `ollama create` flattens the folder, so an embedding model's 1_Pooling/config.json hides its config.json.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { ollamaUrl } from '../providers/shared/vendors.js';

const [model, folder, templateFile] = process.argv.slice(2);
const host = process.env.OLLAMA_HOST;
if (!model || !folder || !host) throw new Error('Set OLLAMA_HOST, and give a name and a folder.');

const post = async (path: string, body: string | Uint8Array<ArrayBuffer>): Promise<void> => {
  const response = await fetch(`${ollamaUrl(host)}/api/${path}`, { method: 'POST', body });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
};

const files: Record<string, string> = {};
for (const name of await glob(['*.safetensors', '**/*.json'], { cwd: folder })) {
  const bytes = await readFile(join(folder, name));
  files[name] = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
  await post(`blobs/${files[name]}`, bytes);
}
const template = templateFile && (await readFile(templateFile, 'utf8'));
await post('create', JSON.stringify({ model, files, template, stream: false }));
console.log(`Imported ${model}.`);
