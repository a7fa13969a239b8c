import { AsyncLocalStorage } from "node:async_hooks";

/**
 * Knows whether running code belongs to the node's current call. Work that an earlier call began and
 * did not await must not copy fields from whichever row happens to be current.
 */
export class Calls {
  /** The row that `worker` has been called with, while that call lasts. */
  input: object | undefined;

  private readonly storage = new AsyncLocalStorage<number>();
  private number = 0;
  private isOpen = false;
  /** Tracking slows every promise, so it starts only with the first call that needs it. */
  private isTracked = false;

  /** Whether the code that is running now was started by the current call. */
  get isCurrent(): boolean {
    return this.isOpen && (!this.isTracked || this.storage.getStore() === this.number);
  }

  /** Starts a call. It lasts until `end`. */
  begin<Result>(input: object | undefined, method: (input: never) => Result): Result {
    this.input = input;
    this.isOpen = true;
    return this.isTracked ? this.storage.run(++this.number, method, input as never) : method(input as never);
  }

  end(): void {
    this.input = undefined;
    this.isOpen = false;
  }

  /** To be called between calls, once they may be asynchronous. */
  track(): void {
    this.isTracked = true;
  }

  close(): void {
    this.storage.disable();
  }
}
