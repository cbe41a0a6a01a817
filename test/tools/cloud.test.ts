import { createHash } from 'node:crypto';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { serve } from '../network/server.js';
import { failing, succeeding } from '../network/services.js';
import { folder, start, writeFiles } from '../support/runtime.js';

const TOKEN = 'nfp_0123456789abcdef';
const PUBLISHED = '2025-01-02T03:04:05.000Z';
const sha1 = (bytes) => createHash('sha1').update(bytes).digest('hex');

/** Netlify's deploy API for the site "s", after @netlify/open-api 2.63. `faults` are statuses for the next uploads. */
async function netlify(files, { faults = [], fails, token = TOKEN } = {}) {
  const blobs = new Map();
  const deploys = [];
  const lacking = ({ files }) => Object.values(files).filter((digest) => !blobs.has(digest));
  const advance = (deploy) => {
    const next = { preparing: 'prepared', prepared: 'processing', processing: fails ? 'error' : 'ready' }[deploy.state];
    if (next && (deploy.state !== 'prepared' || lacking(deploy).length === 0)) deploy.state = next;
    if (deploy.state === 'ready') deploy.published_at = PUBLISHED;
    return { ...deploy, required: lacking(deploy), error_message: deploy.state === 'error' ? fails : null };
  };
  const api = await serve(({ method, path, headers, query, body, bytes }, response) => {
    const refuse = (code) => response.writeHead(code).end(JSON.stringify({ code, message: 'No' }));
    if (headers.authorization !== `Bearer ${TOKEN}`) return refuse(401);
    const [, id, file] = /^\/api\/v1(?:\/sites\/s)?\/deploys(?:\/d(\d+)(?:\/files(.*))?)?$/.exec(path) ?? [0, 'none'];
    if (method === 'POST' && !id) {
      if (headers['content-type'] !== 'application/json' || JSON.parse(body).async !== true) return refuse(422);
      const made = { id: `d${deploys.length}`, state: 'preparing', title: query.title, ssl_url: 'https://s.test' };
      deploys.push({ ...made, files: JSON.parse(body).files });
      return made;
    }
    if (!id) return deploys.toReversed().slice(0, Number(query.per_page));
    if (!deploys[id]) return refuse(404);
    if (method === 'GET') return advance(deploys[id]);
    if (faults.length > 0) return refuse(faults.shift());
    const isRight = deploys[id].files[decodeURIComponent(file)] === sha1(bytes);
    if (!isRight || headers['content-type'] !== 'application/octet-stream') return refuse(422);
    blobs.set(sha1(bytes), bytes);
    return { id: file, path: decodeURIComponent(file), sha: sha1(bytes), size: bytes.length };
  });
  const cwd = await folder(files);
  const sdk = await start({
    cwd,
    env: { NETLIFY_AUTH_TOKEN: token },
    plugins: ['cloud-tools'],
    security: { allowedHosts: [api.host] },
    netlify: { baseUrl: `${api.url}/api/v1` },
  });
  const call = async (name, args) => JSON.parse(await succeeding(sdk, `cloud.${name}`, { siteId: 's', ...args }));
  const fail = (name, args) => failing(sdk, `cloud.${name}`, { siteId: 's', ...args });
  return { ...api, cwd, deploys, call, fail };
}

describe('the cloud tools', () => {
  const site = { 'dist/index.html': 'Hi' };

  it('publish a folder without its hidden files, and upload only what is missing', async () => {
    const { call, cwd, deploys } = await netlify({
      ...site,
      'dist/copy.html': 'Hi',
      'dist/img/100% é.png': Buffer.from([0, 255]),
      'dist/.well-known/a': '',
      'dist/.env': 'KEY=1',
      'dist/.git/config': 'x',
    });
    const first = { id: 'd0', state: 'ready', title: 'A & B', url: 'https://s.test', publishedAt: PUBLISHED };
    expect(await call('deploy', { dir: 'dist', message: 'A & B' })).toEqual({ ...first, files: 4, uploaded: 3 });
    expect(Object.keys(deploys[0].files).sort()).toEqual([
      '/.well-known/a',
      '/copy.html',
      '/img/100% é.png',
      '/index.html',
    ]);

    await writeFiles(cwd, { 'dist/index.html': 'Changed' });
    expect(await call('deploy', { dir: 'dist' })).toMatchObject({ state: 'ready', uploaded: 1 });
    expect(await call('status', { deployId: 'd0' })).toEqual(first);
    expect(await call('list', { limit: 1 })).toMatchObject([{ id: 'd1' }]);
  });

  it('repeat an upload after a rate limit or a server error, and not after a refusal', async () => {
    expect(await (await netlify(site, { faults: [429, 503] })).call('deploy', { dir: 'dist' })).toMatchObject({
      state: 'ready',
    });
    expect(await (await netlify(site, { faults: [422] })).fail('deploy', { dir: 'dist' })).toContain('422');
  });

  it('report a deploy that fails, and a token that is missing or wrong', async () => {
    expect(await (await netlify(site, { fails: 'Bad redirects' })).fail('deploy', { dir: 'dist' })).toContain(
      'd0 failed: Bad redirects',
    );
    for (const token of ['', 'wrong'])
      expect(await (await netlify({}, { token })).fail('list')).toContain('NETLIFY_AUTH_TOKEN');
  });

  it('send nothing for an empty folder, a link out of the workspace or an id that is a path', async () => {
    const { fail, cwd, requests } = await netlify({ ...site, 'empty/.keep': '' });
    await symlink(join(await folder({ secret: 'x' }), 'secret'), join(cwd, 'dist/link'));
    expect(await fail('deploy', { dir: 'dist' })).toContain('allowedPaths');
    expect(await fail('deploy', { dir: 'empty' })).toContain('no files');
    expect(await fail('deploy', { dir: 'none' })).toContain('no folder');
    expect(await fail('status', { deployId: '../../user' })).toContain('Invalid arguments');
    expect(requests).toEqual([]);
  });
});
