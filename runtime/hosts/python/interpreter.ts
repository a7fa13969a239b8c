import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { join } from "node:path";
import { reasonOf } from "../../connect/errors.js";
import { PlaypenError } from "../../core/errors.js";
import { PACKAGE_ROOT } from "../../engine/package-root.js";
import type { Config } from "../../engine/run/job.js";
import type { Run } from "../../engine/run/run.js";

const LENGTHS_BYTES = 8;
const EXIT_GRACE_MS = 5000;
const IS_WINDOWS = process.platform === "win32";

/** The interpreter that runs Python nodes. */
export function pythonCommand({ python }: Config): string {
  return python ?? (IS_WINDOWS ? "python" : "python3");
}

/** A child process that runs `host.py` for one node, and the frames that pass to and from it. */
export class Interpreter {
  private readonly child: ChildProcess;
  private readonly command: string;
  private readonly exited: Promise<string>;
  private readonly logged: Promise<unknown>;
  private lastLine = "";

  constructor(node: string, run: Run, log: (line: string) => void) {
    this.command = pythonCommand(run.config);
    this.child = spawn(
      this.command,
      ["-B", "-X", "utf8", join(PACKAGE_ROOT, "runtime/hosts/python/host.py"), node.toLowerCase()],
      {
        cwd: run.root,
        // A fixed seed keeps the order of a set, and so of rows made from one, the same in every run.
        env: { PYTHONHASHSEED: "0", ...process.env, TZ: "UTC" },
        // The fourth pipe is the lifeline. In its own group, all that the node starts can be ended with it.
        stdio: ["pipe", "pipe", "pipe", "pipe"],
        detached: !IS_WINDOWS,
      },
    );
    this.exited = once(this.child, "exit").then(
      ([status, signal]) =>
        `the Python interpreter ${signal ? `was killed (${String(signal)})` : `ended early, with status ${String(status)}`}`,
      (error: unknown) =>
        `cannot start ${this.command}: ${reasonOf(error)}; name the interpreter with python: in config.yaml`,
    );
    // A process that the node forked may hold the pipes open after the interpreter has gone.
    this.child.on("exit", () => this.kill());
    for (const pipe of this.child.stdio) pipe?.on("error", () => {});
    const lines = createInterface({ input: this.child.stderr as Readable, crlfDelay: Infinity });
    lines.on("line", (line) => {
      this.lastLine = line;
      try {
        log(line);
      } catch (error) {
        run.fail(error);
      }
    });
    this.logged = once(lines, "close").catch(() => {});
  }

  /** Yields its messages. If it goes away first, throws why. */
  async *messages<Message>(): AsyncGenerator<Message> {
    let parts: Buffer[] = [];
    let [size, wanted] = [0, LENGTHS_BYTES];
    for await (const chunk of (this.child.stdout as Readable).iterator({
      destroyOnReturn: false,
    }) as AsyncIterable<Buffer>) {
      parts.push(chunk);
      for (size += chunk.length; size >= wanted;) {
        const bytes = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
        if (bytes[LENGTHS_BYTES] !== undefined && bytes[LENGTHS_BYTES] !== 0x7b) {
          throw new PlaypenError(
            `${this.command} printed something before the node started; it must be a plain Python 3 interpreter`,
          );
        }
        const textEnd = LENGTHS_BYTES + bytes.readUInt32LE(0);
        wanted = textEnd + bytes.readUInt32LE(4);
        parts = [bytes];
        if (size < wanted) break;
        const message = JSON.parse(bytes.toString("utf8", LENGTHS_BYTES, textEnd)) as Message & object;
        yield wanted === textEnd
          ? message
          : { ...message, body: new Uint8Array(bytes.subarray(textEnd, wanted)) };
        [parts, size, wanted] = [[bytes.subarray(wanted)], size - wanted, LENGTHS_BYTES];
      }
    }
    await this.finish();
    throw new PlaypenError(`${await this.exited}${this.lastLine && `; it last printed: ${this.lastLine}`}`);
  }

  send(header: object, body: Uint8Array = new Uint8Array()): void {
    const text = Buffer.from(JSON.stringify(header));
    const lengths = Buffer.alloc(LENGTHS_BYTES);
    lengths.writeUInt32LE(text.length, 0);
    lengths.writeUInt32LE(body.length, 4);
    (this.child.stdin as Writable).write(Buffer.concat([lengths, text, body]));
  }

  /** Gives the interpreter time to close its files and exit, and then stops it. */
  async finish(): Promise<void> {
    await Promise.race([this.exited, setTimeout(EXIT_GRACE_MS, undefined, { ref: false })]);
    await this.stop();
  }

  /** Ends the interpreter and all that it started, and reads the rest of its log. */
  async stop(): Promise<void> {
    if (this.child.exitCode === null && this.child.signalCode === null) this.kill();
    await this.exited;
    await Promise.race([this.logged, setTimeout(EXIT_GRACE_MS, undefined, { ref: false })]);
    for (const pipe of this.child.stdio) pipe?.destroy();
  }

  private kill(): void {
    const { pid } = this.child;
    try {
      if (pid !== undefined) process.kill(IS_WINDOWS ? pid : -pid, "SIGKILL");
    } catch {
      // Nothing of it is left.
    }
  }
}
