import { integer } from 'toolpack-runtime/plugin';

export const httpSettings = {
  maxDownloadBytes: integer('The largest file that http.download saves', { minimum: 1, default: 2 ** 30 }),
};
