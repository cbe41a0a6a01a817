import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, readdir, readFile, symlink } from 'node:fs/promises';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { expect, it, jest } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { desk } from '../agents/desk.js';
import { ownPostgres } from '../agents/postgres.js';
import { client, eventsOf, INTERRUPTED, lines, newAgent, nextEvent, relay, serve } from '../agents/support.js';
import { describeWith } from '../network/services.js';
import { launch, modelFile, ROOT, toolpack } from '../support/command.js';
import { afterTest, calling, eventually, folder, gate, tool } from '../support/runtime.js';
import { newCluster } from './support.js';

jest.setTimeout(120_000);

const PATIENT = { heartbeatTimeoutMs: 60_000 };
const both = { calls: [{ name: 'slow' }, { name: 'quick' }] };
const isGapless = (events) => events.every(({ seq }, index) => seq === events[0].seq + index);

/** Two tools that note when they run. `slow` returns when `release` opens. */
function jobs() {
  const [ran, release] = [[], gate()];
  const customTools = [
    tool('slow', () => ran.push('slow') && release.then(() => 'late')),
    tool('quick', () => ran.push('quick') && 'done'),
  ];
  return { ran, release, customTools };
}

/** A turn that is in the middle of its calls on one worker, with a second worker standing by. */
async function midTurn(script, options) {
  const { customTools, ...work } = jobs();
  const cluster = await newCluster([both, ...script], { customTools, ...options });
  const [one, two, busy] = await Promise.all([cluster.gateway(), cluster.gateway(), cluster.worker()]);
  const link = await relay(one.serverUrl);
  const agentx = await client({ serverUrl: link.serverUrl });
  const agent = await newAgent(agentx);
  const events = eventsOf(agentx);
  const sent = agentx.sessions.send(agent.agentId, 'A private message');
  await eventually(() => expect([events.ofType('tool_result').length, work.ran.length]).toEqual([1, 2]));
  await cluster.worker();
  const stored = async () => lines(await agentx.sessions.getMessages(agent.agentId)).slice(2);
  return { ...cluster, ...work, ...agent, one, two, busy, link, agentx, events, sent, stored };
}

describeWith('TOOLPACK_TEST_TEMPORAL_ADDRESS')('a cluster', () => {
  it("finishes a killed worker's turn elsewhere within 10 s, and repeats no call", async () => {
    const { busy, sent, ran, stored, events, sessionId, cluster } = await midTurn(['Carried on']);
    const killedAt = Date.now();
    busy.child.kill('SIGKILL');
    await sent;
    // The promise is one of time-outs, with seconds to spare, and not of speed.
    expect(events.at(-1).timestamp - killedAt).toBeLessThan(10_000);
    expect(ran.sort()).toEqual(['quick', 'slow']);
    expect(await stored()).toEqual([INTERRUPTED, 'quick -> done', 'assistant: Carried on']);
    expect(isGapless(events)).toBe(true);

    const connection = await Connection.connect({ address: cluster.temporalAddress });
    afterTest(() => connection.close());
    const history = await new Client({ connection }).workflow.getHandle(sessionId).fetchHistory();
    const payloads = JSON.stringify(history).replace(/"data":"([^"]*)"/g, (_whole, data) => atob(data));
    expect([payloads.includes(sessionId), /private|Carried/.test(payloads), payloads.includes('"turnId"')]).toEqual([
      true,
      false,
      true,
    ]);
  });

  it('lets a worker that was presumed dead write nothing', async () => {
    const { busy, sent, release, stored, events, agentx, agentId } = await midTurn([
      'Carried on',
      'Next',
      'From the dead',
    ]);
    busy.child.kill('SIGSTOP');
    await sent;
    const seen = events.length;
    release.open();
    busy.child.kill('SIGCONT');
    busy.child.kill('SIGTERM');
    await busy.done;
    await agentx.containers.list();
    expect(events).toHaveLength(seen);
    await agentx.sessions.send(agentId, 'More');
    expect(await stored()).toEqual([
      INTERRUPTED,
      'quick -> done',
      'assistant: Carried on',
      'user: More',
      'assistant: Next',
    ]);
  });

  it('loses no event with a gateway', async () => {
    const text = Array.from({ length: 1500 }, (_, index) => `${index} `);
    const { one, two, link, sent, release, events, model, imageId } = await midTurn([{ text }], { cluster: PATIENT });
    const witness = await client({ serverUrl: two.serverUrl });
    await witness.images.get(imageId);
    const ended = nextEvent(witness, 'turn_response');
    one.child.kill('SIGKILL');
    release.open();
    await ended;
    link.target = two.serverUrl;
    await sent;
    expect([events.text(), isGapless(events), events.at(-1).type]).toEqual([text.join(''), true, 'turn_response']);
    expect(model.requests).toHaveLength(2);
  });

  it('loses no acknowledged message with its database', async () => {
    const postgres = await ownPostgres();
    const options = { cluster: { ...PATIENT, postgresUrl: postgres.url } };
    const { agentx, agentId, sent, release, ran, stored, events } = await midTurn(
      ['First', 'Second', 'Third'],
      options,
    );
    const waiting = agentx.sessions.send(agentId, 'Acknowledged');
    await eventually(async () => expect(await stored()).toContain('user: Acknowledged'));
    await postgres.crash();
    release.open();
    const meanwhile = agentx.sessions.send(agentId, 'Meanwhile');
    await postgres.start();
    await Promise.all([sent, waiting, meanwhile]);
    expect((await stored()).join()).toBe(
      'slow -> late,quick -> done,assistant: First,user: Acknowledged,assistant: Second,user: Meanwhile,assistant: Third',
    );
    expect([ran.length, isGapless(events), events.text()]).toEqual([2, true, 'FirstSecondThird']);
  });

  it('drains a worker on SIGTERM, and hands on what outlasts the drain', async () => {
    const drained = await midTurn(['Finished'], { cluster: PATIENT });
    drained.busy.child.kill('SIGTERM');
    await drained.stored();
    drained.release.open();
    await drained.sent;
    expect([(await drained.busy.done).code, await drained.stored()]).toEqual([
      0,
      ['slow -> late', 'quick -> done', 'assistant: Finished'],
    ]);

    const handed = await midTurn(['Carried on'], { cluster: PATIENT, server: { drainMs: 0 } });
    handed.busy.child.kill('SIGTERM');
    await handed.sent;
    expect([(await handed.busy.done).code, await handed.stored()]).toEqual([
      0,
      [INTERRUPTED, 'quick -> done', 'assistant: Carried on'],
    ]);
  });

  it('keeps a question open when its worker and its gateway are killed, and then the mode of a handoff', async () => {
    const ran = [];
    const { options, script } = desk((line) => void ran.push(line));
    const { gateway, worker } = await newCluster(script, { ...options, agents: { approvalTimeoutMs: 7 * 86_400_000 } });
    const first = await Promise.all([gateway(), worker()]);
    const customer = await client({ serverUrl: first[0].serverUrl, autoReconnect: false });
    const { agentId } = await newAgent(customer);
    const asked = nextEvent(customer, 'approval_request');
    customer.sessions.send(agentId, 'Refund me').catch(() => {});
    const { data } = await asked;
    for (const { child } of first) child.kill('SIGKILL');

    const manager = await client({ serverUrl: (await gateway()).serverUrl });
    expect(await manager.approvals.list(agentId)).toEqual([data]);
    await manager.sessions.getMessages(agentId);
    const repeated = nextEvent(manager, 'approval_request');
    const second = await worker();
    expect((await repeated).data).toEqual({ ...data, isRepeated: true });
    second.child.kill('SIGKILL');
    await second.done;

    // Answered while there is no worker at all.
    await manager.approvals.answer(agentId, data.approvalId, true);
    await worker();
    await manager.sessions.send(agentId, 'Who is there?');
    expect(ran).toEqual(['ran book', 'ran refund', 'ran mail']);
    expect(lines(await manager.sessions.getMessages(agentId)).slice(4)).toEqual([
      ...['book -> book done', 'refund -> refund done', 'mail -> mail done', 'assistant: billing here'],
      ...['user: Who is there?', 'assistant: billing here'],
    ]);
  });

  it('refuses by name a live object that would have to reach a worker', async () => {
    const { cluster } = await newCluster([]);
    const authenticate = () => ({ containers: '*', context: { pool: new Map() } });
    const agentx = await client({ serverUrl: (await serve([], { cluster, authenticate })).serverUrl });
    const { agentId } = await newAgent(agentx);
    await expect(agentx.sessions.send(agentId, 'Hi')).rejects.toThrow('"context.pool" is not plain JSON');
  });

  it('takes approvals and interrupts from any gateway', async () => {
    const { customTools, ran } = jobs();
    const options = { customTools, cluster: PATIENT, policy: { effects: { undeclared: 'ask' } } };
    const { gateway, worker } = await newCluster([calling('slow')], options);
    const [one, two] = await Promise.all([gateway(), gateway(), worker()]);
    const [sender, other] = await Promise.all([one, two].map(({ serverUrl }) => client({ serverUrl })));
    const { agentId } = await newAgent(sender);
    const presentations = await Promise.all([sender, other].map((agentx) => agentx.presentations.create(agentId)));
    const asked = nextEvent(other, 'approval_request');
    const sent = presentations[0].send('Go');
    await other.approvals.answer(agentId, (await asked).data.approvalId, true);
    await eventually(() => expect(ran).toEqual(['slow']));
    await other.sessions.interrupt(agentId);
    await sent;
    expect(presentations[0].getState()).toEqual(presentations[1].getState());
    expect(lines(await other.sessions.getMessages(agentId)).at(-1)).toEqual(INTERRUPTED);
  });

  it('reaches Temporal over mutual TLS with an API key, and goes on for many turns', async () => {
    const dir = await folder();
    const [key, cert] = [join(dir, 'key.pem'), join(dir, 'cert.pem')];
    const subject = ['-subj', '/CN=temporal.test', '-addext', 'subjectAltName=DNS:temporal.test'];
    const leaf = ['-addext', 'basicConstraints=critical,CA:FALSE'];
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject, ...leaf],
      { stdio: 'ignore' },
    );
    const pem = { key: await readFile(key), cert: await readFile(cert) };

    const keys = new Set();
    const upstream = connect(`http://${process.env.TOOLPACK_TEST_TEMPORAL_ADDRESS}`);
    const proxy = createSecureServer({ ...pem, ca: pem.cert, requestCert: true }).on('stream', (near, headers) => {
      keys.add(headers.authorization);
      const far = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => {});
      let trailers = {};
      far.on('trailers', (given) => Object.assign(trailers, given));
      far.on('response', (given) => {
        trailers = 'grpc-status' in given ? { 'grpc-status': given['grpc-status'] } : trailers;
        if (!near.destroyed) near.respond(given, { waitForTrailers: true });
      });
      near.on('wantTrailers', () => near.sendTrailers(trailers)).on('error', () => {});
      near
        .on('close', () => far.destroy())
        .pipe(far)
        .pipe(near);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => [proxy.close(), upstream.destroy()]);

    const temporalAddress = `127.0.0.1:${proxy.address().port}`;
    const cluster = {
      ...PATIENT,
      temporalAddress,
      apiKey: 'my-key',
      tls: { ca: cert, cert, key, serverName: 'temporal.test' },
    };
    const { gateway, worker } = await newCluster(({ entries }) => `Answer ${entries.length}`, { cluster });
    const [{ serverUrl }] = await Promise.all([gateway(), worker()]);
    const agentx = await client({ serverUrl });
    const { agentId } = await newAgent(agentx);
    await Promise.all(Array.from({ length: 10 }, () => agentx.sessions.send(agentId, 'Go')));
    expect(lines(await agentx.sessions.getMessages(agentId)).at(-1)).toBe('assistant: Answer 19');
    expect([...keys]).toEqual(['Bearer my-key']);
  });

  it('says what is wrong with its config', async () => {
    const { cluster } = await newCluster([]);
    for (const [config, problem] of [
      [undefined, 'A worker needs "cluster"'],
      [{ ...cluster, postgresUrl: undefined }, 'postgresUrl'],
      [{ ...cluster, postgresUrl: `${cluster.postgresUrl}_none` }, 'does not exist'],
      [{ ...cluster, namespace: 'none' }, 'Namespace none is not found'],
    ]) {
      const cwd = await folder({ 'toolpack.config.json': { cluster: config } });
      const { code, stderr } = await toolpack(['worker', '--trust'], { cwd });
      expect([code, stderr]).toEqual([2, expect.stringContaining(problem)]);
      expect(stderr).not.toContain(new URL(cluster.postgresUrl).password);
    }
  });
});

it("runs without Temporal's packages, and says what a cluster needs", async () => {
  const cluster = { temporalAddress: '127.0.0.1:1', postgresUrl: 'postgres://127.0.0.1:1/none' };
  const config = { plugins: ['./model.ts'], cluster };
  const cwd = await folder({ 'model.ts': modelFile(['Hello']), 'toolpack.config.json': config });
  for (const name of ['dist', 'package.json']) await cp(join(ROOT, name), join(cwd, name), { recursive: true });
  await mkdir(join(cwd, 'node_modules'));
  for (const name of await readdir(join(ROOT, 'node_modules')))
    if (name !== '@temporalio') await symlink(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name));

  const run = async (...args) => (await launch(process.execPath, ['dist/cli.js', ...args, '--trust'], { cwd })).done;
  expect((await run('run', 'Hi')).stdout).toBe('Hello\n');
  expect((await run('serve', '--port', '0')).stderr).toContain('npm install @temporalio/client');
});
