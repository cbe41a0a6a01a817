import { describe, expect, it } from '@jest/globals';
import { client, newAgent, serve as serveAgents } from '../agents/support.js';
import { listen } from '../providers/support.js';
import { pdfOf } from '../support/pdf.js';
import { calling, start } from '../support/runtime.js';

async function site(body, type = 'text/html; charset=utf-8') {
  const server = await listen();
  server.hits = 0;
  return server.on('request', (_request, response) => {
    server.hits++;
    response.writeHead(200, { 'content-type': type }).end(body);
  });
}

async function fetched(body, type) {
  const { url } = await site(body, type);
  const sdk = await start({ tools: true, security: { allowedHosts: ['127.0.0.1'] } });
  return (await sdk.callTool('web.fetch', { url })).content.replace(/^Title:.*\nURL:.*\n\n/, '');
}

it('puts what React has streamed in the place of its fallback', async () => {
  const page = `<main><!--$?--><template id="B:0"></template><p>Loading</p><!--$--><i>Wait</i><!--/$--><!--/$--><p>End</p></main>
    <div hidden id="S:0"><p>The article</p><template id="P:1"></template></div><div hidden id="S:1"><p>More</p></div>
    <div hidden>Unseen</div><script>$RC("B:0","S:0")</script>`;
  expect(await fetched(page)).toBe('The article\n\nMore\n\nEnd');
});

it.each([
  ['10<sup>3</sup> litres of H<sub>2</sub>O', '10^3 litres of H_2O'],
  ['2<sup>n + 1</sup>, the 1<sup>st</sup><sup>[2]</sup>', '2^(n + 1), the 1st[2]'],
  ['<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>', '1/(x^2)'],
  ['<math><semantics><mi>x</mi><annotation encoding="application/x-tex">x^2</annotation></semantics></math>', 'x^2'],
  ['<div hidden="until-found">Folded</div>', 'Folded'],
  ['<x-card><template shadowrootmode="open"><b>Inside</b></template></x-card>', '**Inside**'],
])('reads %s as %s', async (html, text) => {
  expect(await fetched(`<main>${html}</main>`)).toBe(text);
});

it.each(['application/pdf', 'application/octet-stream'])('reads a PDF that is served as %s', async (type) => {
  expect(await fetched(pdfOf('Hello there'), type)).toBe('Hello there');
});

describe('an address on this machine', () => {
  it('is reached once a person approves it, and each port is asked about once', async () => {
    const [first, second, asked] = [await site('One'), await site('Two'), []];
    const approve = ({ kind, port }) => asked.push([kind, port]) === 1;
    const sdk = await start({ tools: true, approve });
    expect((await sdk.callTool('http.get', { url: first.url })).content).toContain('One');
    expect((await sdk.callTool('web.fetch', { url: first.url })).content).toContain('One');
    expect((await sdk.callTool('http.get', { url: second.url })).content).toContain('local or private');
    expect([asked, second.hits]).toEqual([[first, second].map((server) => ['host', server.address().port]), 0]);
  });

  it.each([
    ['a list of hosts is given', { security: { allowedHosts: ['example.com'] }, approve: () => true }],
    ['the callback knows only tools', { approve: ({ name }) => name.startsWith('fs.') }],
  ])('stays refused when %s', async (_case, options) => {
    const sdk = await start({ tools: true, ...options });
    expect((await sdk.callTool('http.get', { url: (await site('Secret')).url })).content).toContain('local or private');
  });

  it('is not reached through a redirect from an approved one', async () => {
    const [target, front] = [await site('Secret'), await listen()];
    front.on('request', (_request, response) => response.writeHead(302, { location: target.url }).end());
    const sdk = await start({ tools: true, approve: () => true });
    expect([(await sdk.callTool('http.get', { url: front.url })).isError, target.hits]).toEqual([true, 0]);
  });

  it("is never put to a server's tenant", async () => {
    const target = await site('Secret');
    const { serverUrl, model } = await serveAgents([calling('http.get', { url: target.url }), 'ok'], { tools: true });
    const agentx = await client({ serverUrl });
    agentx.on('approval_request', ({ data, context }) =>
      agentx.approvals.answer(context.agentId, data.approvalId, true),
    );
    await agentx.sessions.send((await newAgent(agentx)).agentId, 'Go');
    expect([model.requests[1].entries.at(-1).content, target.hits]).toEqual([
      expect.stringContaining('local or private'),
      0,
    ]);
  });
});
