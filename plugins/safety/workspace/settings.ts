import { list, text } from 'toolpack-runtime/plugin';

export const workspaceSettings = {
  allowedPaths: list('Folders and files outside the workspace that tools may touch', text('')),
};
