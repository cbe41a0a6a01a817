import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { redirect, replying, serve, silence, typed } from '../network/server.js';
import { failing, jsonOf, succeeding } from '../network/services.js';
import { start } from '../support/runtime.js';

async function using(routes) {
  const site = await serve(routes);
  const sdk = await start({ plugins: ['web-tools'], security: { allowedHosts: [site.host] } });
  const text = (name, { path = '/', ...args } = {}) =>
    succeeding(sdk, `web.${name}`, { url: site.url + path, ...args });
  const fail = (name, { path = '/', ...args } = {}) => failing(sdk, `web.${name}`, { url: site.url + path, ...args });
  return { ...site, text, fail, json: async (name, args) => jsonOf(await text(name, args)) };
}

const prose = (topic) =>
  `<p>${`Much has been written about ${topic}, and much of it, sadly, is wrong. `.repeat(8)}</p>`;

describe('web.fetch', () => {
  it('finds the article among menus, sidebars and scripts', async () => {
    const { text, json, url } = await using({
      '/blog/otters': `<title>Otters | Blog</title><meta name=author content=Ada><script>track()</script>
        <div class=menu><a href=/>Home</a> <a href=/shop>Shop</a></div>
        <div class=post><h1>Otters</h1>${prose('otters')}<p>See <a href=../sea>the sea</a>.${prose('kelp')}</div>
        <div class=sidebar>Subscribe now</div>`,
    });
    const path = '/blog/otters';
    const page = await text('fetch', { path });
    expect(page).toMatch(/^Title: Otters \| Blog\nURL: .*\n\n#+ Otters\n\nMuch has/);
    expect(page).toContain(`See [the sea](${url}/sea).`);
    expect(page).not.toMatch(/Shop|Subscribe|track/);
    expect(await json('fetch', { path, extractionMode: 'structured' })).toMatchObject({
      author: 'Ada',
      headings: ['Otters'],
    });
    expect(await text('fetch', { path, extractionMode: 'minimal' })).toContain('offset 500');
  });

  it('writes lists, code, quotes and tables as Markdown', async () => {
    const { text, url } = await using({
      '/': `<nav>Menu</nav><main><h2> Set <em>up</em></h2><p>Use <b>snake_case </b>and
        <code>a &lt; b</code>.<br>Then go.<p hidden>Secret</p><img src=a.png alt=Chart><img src="data:image/png;base64,AA">
        <ol start=3><li>One<ul><li>Inner</ul><li>Two</ol><pre><code class=language-py>if a:\n\n\n    b()</code></pre>
        <blockquote>Said</blockquote><table><tr><th>A<th>B<tr><td>1|2<td><p>x<p>y</table></main>`,
    });
    expect((await text('fetch')).split('\n').slice(3)).toEqual([
      ...['## Set *up*', '', 'Use **snake_case** and `a < b`.', 'Then go.', '', `![Chart](${url}/a.png)`, ''],
      ...['3. One', '', '   - Inner', '4. Two', '', '```py', 'if a:', '', '', '    b()', '```', '', '> Said', ''],
      ...['| A | B |', '| --- | --- |', '| 1\\|2 | x y |'],
    ]);
  });

  it('gives other text as it is, and says what is wrong with the rest', async () => {
    const { text, fail } = await using({
      '/raw': typed('text/plain', 'a <b> c'),
      '/app': '<div id=root></div>',
      '/pdf': typed('application/pdf', '%PDF'),
      '/deep': '<div>'.repeat(200_000),
      '/wide': '<p>'.repeat(200_001),
      '/slow': silence,
    });
    expect(await text('fetch', { path: '/raw' })).toBe('a <b> c');
    expect(await text('fetch', { path: '/app' })).toContain('web_screenshot');
    expect(await fail('fetch', { path: '/pdf' })).toContain('http_download');
    expect(await fail('fetch', { path: '/gone' })).toContain('HTTP 404');
    expect(await fail('fetch', { path: '/deep' })).toContain('512 deep');
    expect(await fail('fetch', { path: '/wide' })).toContain('200000 elements');
    expect(await fail('fetch', { path: '/slow', timeout: 100 })).toContain('100 ms');
  });
});

describe('the tools that take a page apart', () => {
  const manual = `<html lang=en><head><title>Manual</title><base href=/v2/><meta name=Description content="How to">
    <meta property=og:image content=cover.png><link rel=canonical href=manual>
    <script type=application/ld+json>{"@type":"Article"}</script><script type=application/ld+json>{oops</script></head>
    <main><div><h2 id=in>Install</h2></div>Run it.<h3>Linux</h3><div class=tip>Use <span class=tip>apt</span></div>
    <section><div><h2>Prices</h2></div><table><caption>Plans</caption><thead><tr><th>Plan<th colspan=2>Cost</thead>
    <tr><td rowspan=2>Pro<td>5<td>EUR<tr><td>6<td>USD</table></section></main>
    <footer><a href="faq?a=1&amp;b=2">FAQ</a><a href="faq?a=1&b=2">Again</a><a href=#top>Top</a>
    <a href="javascript:go()">Go</a><a href=//other.test/x><img alt=Partner></a></footer>`;
  const site = () => using({ '/': redirect('/docs/'), '/docs/': manual });

  it('scrape a section, a selector and a table', async () => {
    const { text, json, fail } = await site();
    expect(await text('scrape', { section: 'install' })).toBe('## Install\n\nRun it.\n\n### Linux\n\nUse apt');
    expect(await text('scrape', { section: 'Prices' })).not.toContain('FAQ');
    expect(await text('scrape', { selector: '.tip' })).toBe('Use apt');
    expect(await json('scrape', { section: 'Prices', format: 'tables' })).toEqual([
      {
        caption: 'Plans',
        headers: ['Plan', 'Cost', 'Cost'],
        rows: [
          ['Pro', '5', 'EUR'],
          ['Pro', '6', 'USD'],
        ],
      },
    ]);
    expect(await text('scrape', { max_length: 40 })).toContain('offset 40');
    expect(await fail('scrape', { section: 'Usage' })).toContain('"Install", "Linux", "Prices"');
    expect(await fail('scrape', { selector: '.none' })).toContain('Nothing matches');
    expect(await fail('scrape', { selector: 'a[' })).toContain('not a CSS selector');
  });

  it('resolve links as a browser would, and filter them', async () => {
    const { json, url } = await site();
    const [faq, partner] = [
      { url: `${url}/v2/faq?a=1&b=2`, text: 'FAQ' },
      { url: 'http://other.test/x', text: 'Partner' },
    ];
    expect(await json('extract_links')).toEqual([faq, partner]);
    expect(await json('extract_links', { filter: 'same-domain' })).toEqual([faq]);
    expect(await json('extract_links', { filter: 'PARTNER' })).toEqual([partner]);
  });

  it('outline the headings and read the metadata', async () => {
    const { json, url } = await site();
    expect(await json('map')).toEqual([
      { level: 2, text: 'Install', id: 'in' },
      { level: 3, text: 'Linux' },
      { level: 2, text: 'Prices' },
    ]);
    expect(await json('metadata')).toMatchObject({
      url: `${url}/docs/`,
      title: 'Manual',
      description: 'How to',
      language: 'en',
      canonical: `${url}/v2/manual`,
      openGraph: { image: `${url}/v2/cover.png` },
      jsonLd: [{ '@type': 'Article' }],
    });
  });
});

describe('web.sitemap', () => {
  const index = (...paths) =>
    `<sitemapindex>${paths.map((path) => `<sitemap><loc>${path}</loc></sitemap>`).join('')}</sitemapindex>`;

  it('follows robots.txt and indexes, through gzip, cycles and broken parts', async () => {
    const denied = await serve();
    const { text, json, url } = await using({
      '/robots.txt': typed('text/plain', 'User-agent: *\r\nSITEMAP: /index.xml\r\n'),
      '/index.xml': index('/index.xml', '/a.xml.gz', `${denied.url}/x.xml`, '/b.txt'),
      '/a.xml.gz': typed(
        'application/gzip',
        gzipSync(`\ufeff<urlset><url><loc>
        https://a.test/?x=1&amp;y=2 </loc><lastmod>2024-01-01</lastmod><image:image><image:loc>/i.png</image:loc></image:image></url>
        <url><loc><![CDATA[/two]]></loc></url></urlset>`),
      ),
      '/b.txt': typed('text/plain', 'https://a.test/three\r\n\r\n'),
    });
    const all = await text('sitemap');
    expect(jsonOf(all)).toEqual([
      { loc: 'https://a.test/?x=1&y=2', lastmod: '2024-01-01' },
      { loc: `${url}/two` },
      { loc: 'https://a.test/three' },
    ]);
    expect(all).toContain('allowedHosts');
    expect(denied.requests).toEqual([]);
    expect(await text('sitemap', { max_urls: 1 })).toContain('offset 1');
    expect(await json('sitemap', { max_urls: 1, offset: 1 })).toEqual([{ loc: `${url}/two` }]);
  });

  it('stops in an index without end, and says when a page is no sitemap', async () => {
    const { text, fail, requests } = await using(({ path }) => (path === '/page' ? '<p>Hello' : index(`${path}x`)));
    expect(await text('sitemap', { path: '/s' })).toContain('were not read');
    expect(requests).toHaveLength(50);
    expect(await fail('sitemap', { path: '/page' })).toContain('not a sitemap');
  });
});

describe('web.feed', () => {
  const rss = `<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel><title>Caf\xe9</title>
    <item><title>First &amp; best</title><link>/posts/1</link><pubDate>2024-01-02</pubDate>
    <description><![CDATA[<p>Hello</p><p>there</p>]]></description></item><item><title>Second</title></item></channel></rss>`;
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/posts/"><title>Café</title><entry><title>First &amp; best</title>
    <link rel="edit" href="edit"/><link href="1"/><updated>2024-01-02</updated><summary>Hello there</summary></entry></feed>`;

  it.each(['/rss', '/atom', '/page'])('reads %s', async (path) => {
    const { text, url } = await using({
      '/rss': typed('application/rss+xml', Buffer.from(rss, 'latin1')),
      '/atom': typed('application/atom+xml', `\ufeff\n${atom}`),
      '/page': '<link rel=alternate type=application/rss+xml href=rss>',
    });
    const entry = { title: 'First & best', link: `${url}/posts/1`, published: '2024-01-02', summary: 'Hello there' };
    expect(await text('feed', { path, max_entries: 1 })).toBe(`Feed: Café\n${JSON.stringify([entry])}`);
  });

  it('says when there is no feed', async () => {
    expect(await (await using({ '/': '<p>Hello' })).fail('feed')).toContain('not an RSS');
  });
});

describe('web.search', () => {
  const hit = { title: 'Otters & kelp', url: 'https://a.test/?x=1&y=2', snippet: 'About otters' };
  const working = {
    // As @tavily/core 0.7 asks and reads.
    '/search': ({ method, headers, body }, response) => {
      const { query, include_answer, time_range = 'day' } = JSON.parse(body);
      const isValid = method === 'POST' && query && /^(day|week|month|year|[dwmy])$/.test(time_range);
      if (!isValid || !headers.authorization?.startsWith('Bearer ')) {
        return response.writeHead(400).end('{"detail":{"error":"Bad request"}}');
      }
      const results = [{ title: hit.title, url: hit.url, content: hit.snippet, score: 1, raw_content: null }];
      return { query, answer: include_answer ? 'Yes' : null, images: [], results, response_time: 1 };
    },
    // With the limits in the schemas of @brave/brave-search-mcp-server 2.1.
    '/res/v1/web/search': ({ headers, query: { q, count, freshness = 'pd' } }, response) => {
      const fits = q.length <= 400 && q.split(/\s+/).length <= 50 && count >= 1 && count <= 20;
      if (!fits || !/^p[dwmy]$/.test(freshness) || !headers['x-subscription-token'])
        return response.writeHead(422).end();
      const results = [{ title: 'Otters &amp; kelp', url: hit.url, description: 'About <strong>otters</strong>' }];
      return { type: 'search', web: { type: 'search', results } };
    },
    '/lite/': `<table><tr class=result-sponsored><td><a class=result-link href=/ad>Buy</a>
      <tr><td><a class=result-link href="https://duckduckgo.com/y.js?ad_domain=shop.test">Buy more</a>
      <tr><td>1.<td><a class=result-link href=/none>No snippet</a>
      <tr><td>2.<td><a class=result-link href="//duckduckgo.com/l/?uddg=${encodeURIComponent(hit.url)}&amp;rut=1">Otters &amp; kelp</a>
      <tr><td><td class=result-snippet>About <b>otters</b>
      <tr><td><a class=result-link href="http://www.google.com/search?q=otters">EOF</a></table>`,
  };

  async function searching(routes, args = {}, keys = true) {
    const { url, host, requests } = await serve({ ...working, ...routes });
    const sdk = await start({
      plugins: ['web-tools'],
      security: { allowedHosts: [host] },
      web: { tavilyBaseUrl: url, braveBaseUrl: `${url}/`, duckDuckGoBaseUrl: url },
      env: keys ? { TOOLPACK_BRAVE_API_KEY: 'brave-0123456789' } : {},
      tools: { additionalConfigurations: { webSearch: keys ? { tavilyApiKey: 'tvly-0123456789' } : {} } },
    });
    const { content, isError } = await sdk.callTool('web.search', { query: 'otters & é', freshness: 'week', ...args });
    return { found: isError ? content : JSON.parse(content), last: requests.at(-1), requests };
  }

  it('asks Tavily first', async () => {
    const { found, last } = await searching({}, { include_answer: true });
    expect(found).toEqual({ source: 'Tavily', answer: 'Yes', results: [hit] });
    expect(last.headers.authorization).toBe('Bearer tvly-0123456789');
    expect(JSON.parse(last.body)).toEqual({
      query: 'otters & é',
      max_results: 5,
      include_answer: true,
      time_range: 'week',
    });
  });

  it('falls back to Brave, and says why without the key', async () => {
    const { found, last } = await searching({
      '/search': replying(401, {}, '{"detail":{"error":"Bad key tvly-0123456789"}}'),
    });
    expect(found).toEqual({
      source: 'Brave',
      results: [hit],
      failures: [expect.stringMatching(/^Tavily.*401.*\[redacted\]/)],
    });
    expect(last).toMatchObject({
      query: { q: 'otters & é', count: '5', freshness: 'pw' },
      headers: { 'x-subscription-token': 'brave-0123456789' },
    });
  });

  it('falls back to DuckDuckGo when the others hang or answer nonsense', async () => {
    const { found, last } = await searching({ '/search': silence, '/res/v1/web/search': '<html>' }, { timeout: 6000 });
    expect(found).toMatchObject({ source: 'DuckDuckGo', results: [{ title: 'No snippet', snippet: '' }, hit] });
    expect(last.query).toEqual({ q: 'otters & é', df: 'w' });
  });

  it("goes on to DuckDuckGo with a query beyond Brave's limits", async () => {
    const { found } = await searching({ '/search': replying(432) }, { query: 'otter '.repeat(51) });
    expect(found).toMatchObject({
      source: 'DuckDuckGo',
      failures: ['Tavily: HTTP 432', expect.stringContaining('422')],
    });
  });

  it('tells a challenge page from an empty result', async () => {
    const blocked = await searching({ '/lite/': '<form id=challenge-form>Select all ducks</form>' }, {}, false);
    expect(blocked.found).toContain('TAVILY_API_KEY');
    expect(blocked.requests).toHaveLength(1);
    expect((await searching({ '/lite/': '<span>No results found</span>' }, {}, false)).found.results).toEqual([]);
  });
});
