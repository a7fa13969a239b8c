import type { Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import pg from "pg";
import { reasonOf } from "../../connect/errors.js";

const LOOK_EVERY_MS = 5000;
/** One look could catch a session between two messages. */
const LOOKS_FOR_DEAD = 2;

const WAITS_FOR_US =
  "select from pg_stat_activity where pid = $1 and wait_event in ('ClientRead', 'ClientWrite')";

/**
 * Notices a connection that is dead although its socket is open. Silence alone proves nothing, since a query may
 * take hours, so a second connection asks whether the server thinks that it is waiting for us.
 */
export class Watchdog {
  private waits = 0;
  private answers = 0;
  private isWatching = false;

  constructor(
    private readonly client: pg.Client,
    private readonly settings: pg.ClientConfig,
  ) {}

  /** Waits for the server. If it is dead, the connection ends with an error. */
  async during<Result>(answer: Promise<Result>): Promise<Result> {
    this.waits++;
    if (!this.isWatching) void this.watch();
    try {
      return await answer;
    } finally {
      this.waits--;
      this.answers++;
    }
  }

  private async watch(): Promise<void> {
    const socket = this.client.connection.stream as Socket;
    const activity = (): string => [this.answers, socket.bytesRead, socket.bytesWritten].join();
    this.isWatching = true;
    for (let strikes = 0; this.waits > 0 && !socket.destroyed;) {
      const before = activity();
      await setTimeout(LOOK_EVERY_MS, undefined, { ref: false });
      const isStuck = activity() === before && (await this.seemsStuck()) && activity() === before;
      strikes = isStuck ? strikes + 1 : 0;
      if (strikes === LOOKS_FOR_DEAD) socket.destroy(new Error("the server has stopped answering"));
    }
    this.isWatching = false;
  }

  private async seemsStuck(): Promise<boolean> {
    const probe = new pg.Client({ ...this.settings, query_timeout: LOOK_EVERY_MS }).on("error", () => {});
    try {
      await probe.connect();
    } catch (error) {
      // A server that turns the probe away is alive, and may be letting its sessions finish.
      return /timeout/i.test(reasonOf(error));
    }
    // Behind a pooler our process id is not the server's, and no row has it.
    const result = await probe
      .query(WAITS_FOR_US, [Reflect.get(this.client, "processID")])
      .catch(() => undefined);
    void probe.end().catch(() => {});
    return result?.rowCount === 1;
  }
}
