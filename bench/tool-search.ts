// Recall of tool search on a labelled sample: npm run bench:tool-search -- FOLDER [BASE_URL EMBEDDING_MODEL]
import { recallAtFive } from './tool-search-sample.js';

const [folder = '.', baseUrl, embeddingModel] = process.argv.slice(2);
console.log('Keywords:', (await recallAtFive(folder)).toFixed(3));
if (baseUrl)
  console.log('With embeddings:', (await recallAtFive(folder, { type: 'openai', baseUrl, embeddingModel })).toFixed(3));
