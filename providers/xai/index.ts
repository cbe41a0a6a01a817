import { openAiPlugin } from '../shared/openai/plugin.js';

export default openAiPlugin('xai');
