import { json } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { listen } from '../providers/support.js';

const number = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const checked = (bytes) => Buffer.concat([bytes, number(crc32(bytes))]);

/** One message of AWS's binary event stream. */
function frame(type, payload) {
  const fields = type.endsWith('Exception')
    ? { ':message-type': 'exception', ':exception-type': type }
    : { ':message-type': 'event', ':event-type': type };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) =>
      [[name.length], name, [7, 0, value.length], value].map((part) => Buffer.from(part)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = checked(Buffer.concat([number(16 + headers.length + body.length), number(headers.length)]));
  return checked(Buffer.concat([prelude, headers, body]));
}

/** Bedrock's ConverseStream on loopback. Each reply is a list of `[type, payload]`. */
export async function bedrockServer(...replies) {
  const requests = [];
  const { url } = await listen(async (request, response) => {
    requests.push({ headers: request.headers, body: await json(request) });
    response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    response.end(Buffer.concat(replies.shift().map(([type, payload]) => frame(type, payload))));
  });
  return { url, requests };
}
