import { fork, type ChildProcess } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT, reasonOf } from "../../runtime/entries/basics.js";
import { END_OF_OUTPUT, type ChildMessage, type ChildRequest } from "./messages.js";

/** How long a process waits for another run, which then starts in half the time. */
const IDLE_MS = 2000;
const STREAMS = ["stdout", "stderr"] as const;

/** Hears what a run says and prints. */
export interface Listener {
  message(message: ChildMessage): void;
  output(text: string, stream: (typeof STREAMS)[number]): void;
}

let idle: { runner: Runner; timer: NodeJS.Timeout } | undefined;

/** A child process that makes one run at a time. */
export class Runner {
  private readonly child: ChildProcess;
  private listener: Listener | undefined;
  /** How many of the child's channels have yet to say that the run is over. */
  private open = 0;
  private end: (exit?: string) => void = () => {};

  private constructor(
    readonly key: string,
    env: NodeJS.ProcessEnv,
    private readonly isPiped: boolean,
  ) {
    const output = isPiped ? "pipe" : "inherit";
    const child = (this.child = fork(join(PACKAGE_ROOT, "dist/generator/api/child.js"), [output], {
      cwd: PACKAGE_ROOT,
      env,
      execArgv: [],
      stdio: ["ignore", output, output, "ipc"],
    }));
    for (const stream of STREAMS) {
      child[stream]?.setEncoding("utf8").on("data", (text: string) => {
        const [own = "", after] = text.split(END_OF_OUTPUT);
        if (own !== "") this.listener?.output(own, stream);
        if (after !== undefined && --this.open === 0) this.end();
      });
    }
    child.on("message", (message: ChildMessage | "idle") => {
      if (message !== "idle") this.listener?.message(message);
      else if (--this.open === 0) this.end();
    });
    child.on("error", (error) => this.end(reasonOf(error)));
    child.on("close", (status, killer) => this.end(killer ?? `status ${status}`));
  }

  /** The one that has just ended a run with the same settings, or else a new one. */
  static take(env: NodeJS.ProcessEnv, isPiped: boolean): Runner {
    const [key, last] = [JSON.stringify([env, isPiped]), takeIdle()];
    if (last?.key === key && last.child.connected) return last;
    last?.dismiss();
    return new Runner(key, env, isPiped);
  }

  /** Resolves when the run is over: with how the process has ended, if it has. */
  async run(request: ChildRequest, listener: Listener): Promise<string | undefined> {
    [this.listener, this.open] = [listener, this.isPiped ? 1 + STREAMS.length : 1];
    this.keepHostAlive(true);
    this.send(request);
    const exit = await new Promise<string | undefined>((resolve) => (this.end = resolve));
    this.listener = undefined;
    this.keepHostAlive(false);
    takeIdle()?.dismiss();
    idle = { runner: this, timer: setTimeout(() => takeIdle()?.dismiss(), IDLE_MS).unref() };
    return exit;
  }

  send(message: ChildRequest | "interrupt"): void {
    this.child.send(message, () => {});
  }

  dismiss(): void {
    if (this.child.connected) this.child.disconnect();
  }

  private keepHostAlive(isNeeded: boolean): void {
    const { child } = this;
    for (const handle of [child, child.channel, child.stdout, child.stderr])
      (handle as Pick<ChildProcess, "ref" | "unref"> | null)?.[isNeeded ? "ref" : "unref"]();
  }
}

function takeIdle(): Runner | undefined {
  const last = idle;
  clearTimeout(last?.timer);
  idle = undefined;
  return last?.runner;
}
