import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { CLOSE } from '../../schemas/agents/wire.js';

/** Writes to one client, and cuts it off rather than keep more and more for it. It can reconnect and catch up. */
export class Outbox {
  constructor(
    private readonly socket: WebSocket,
    private readonly stream: Socket,
    private readonly maxBufferedBytes: number,
  ) {}

  send(message: object | undefined): void {
    const { socket, stream, maxBufferedBytes } = this;
    if (!message || socket.readyState !== socket.OPEN) return;
    if (socket.bufferedAmount > maxBufferedBytes) {
      socket.close(CLOSE.tooSlow, `More than ${maxBufferedBytes} bytes are unread (server.maxBufferedBytes)`);
      return;
    }
    // The frames of one tick share a system call.
    if (!stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    socket.send(JSON.stringify(message));
  }
}
