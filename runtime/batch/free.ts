import { MessageChannel } from "node:worker_threads";

let closed: MessageChannel | undefined;

/**
 * Gives back at once the memory of bytes that nothing will read again, if they have a buffer to themselves. Left to
 * the garbage collector, every few blocks would cost a full collection.
 */
export function free({ buffer, length }: Uint8Array): void {
  if (closed === undefined) (closed = new MessageChannel()).port1.close();
  // A message to a closed port is dropped, with all that it transfers.
  if (length === buffer.byteLength) closed.port1.postMessage(undefined, [buffer as ArrayBuffer]);
}
