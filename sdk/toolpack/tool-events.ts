import type { EventEmitter } from 'node:events';
import { cutText, type RunEvent } from 'toolpack-runtime/plugin';

export interface ToolProgressEvent {
  toolName: string;
  toolCallId: string;
  status: 'started' | 'completed' | 'failed';
  args?: Record<string, unknown>;
  /** The first 200 characters. */
  result?: string;
  error?: string;
  duration?: number;
}

export interface ToolLogEvent {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  result: string;
  duration: number;
  status: 'success' | 'error';
  timestamp: number;
}

export interface ToolEvents {
  'tool:started': [ToolProgressEvent];
  'tool:completed': [ToolProgressEvent];
  'tool:failed': [ToolProgressEvent];
  'tool:log': [ToolLogEvent];
}

export function emitToolEvents(emitter: EventEmitter<ToolEvents>, event: RunEvent): void {
  if (event.type === 'tool_start') {
    const { id, name, arguments: args } = event.call;
    emitter.emit('tool:started', { toolName: name, toolCallId: id, status: 'started', args });
  }
  if (event.type !== 'tool_end') return;
  const { id, name, arguments: args, content, isError, duration } = event.result;
  const progress = { toolName: name, toolCallId: id, duration };
  if (isError) emitter.emit('tool:failed', { ...progress, status: 'failed', error: content });
  else if (emitter.listenerCount('tool:completed') > 0)
    emitter.emit('tool:completed', { ...progress, status: 'completed', result: cutText(content, 200) });
  const status = isError ? 'error' : 'success';
  emitter.emit('tool:log', { id, name, arguments: args, result: content, duration, status, timestamp: Date.now() });
}
