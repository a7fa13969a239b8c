import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { GEN } from "../support/playpen.js";
import { random } from "./loans.js";

export interface Sample {
  seconds: number;
  megabytes?: number;
  cpuSeconds?: number;
}

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);

// Reports the peak resident memory of the whole process, threads included. `maxRSS` would start at this process's own.
const PEAK = `data:text/javascript,const [threads, fs] = ["worker_threads", "fs"].map((name) => process.getBuiltinModule(name));
  if (threads.isMainThread) process.on("exit", () => fs.writeSync(3, fs.readFileSync("/proc/self/status") + JSON.stringify(process.cpuUsage())));`;

/** Times a Node program from start to exit. */
export function timeNode(args: string[], cwd: string, status = 0): Sample {
  return timeProgram(process.execPath, ["--import", PEAK, ...args], cwd, status);
}

/** Times a program that copies its `/proc/self/status` to descriptor 3 when it ends. */
export function timeProgram(program: string, args: string[], cwd: string, status = 0): Sample {
  // What the last contender has left unwritten must not go to disk in this one's time.
  spawnSync("sync");
  const started = performance.now();
  const result = spawnSync(program, args, {
    cwd,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const seconds = (performance.now() - started) / 1000;
  if (result.status !== status) throw new Error(`${args.join(" ")} failed:\n${result.stderr}`);
  const figure = (pattern: RegExp) => Number(pattern.exec(String(result.output[3]))?.[1]);
  return {
    seconds,
    megabytes: (figure(/VmHWM:\s*(\d+)/) * 1024) / 1e6,
    cpuSeconds: (figure(/"user":(\d+)/) + figure(/"system":(\d+)/)) / 1e6,
  };
}

/** Times `gen`. A run that follows another of the same process skips generation, so benchmarks warm up first. */
export function timeGen(args: string[], cwd: string): Sample {
  return timeNode([GEN, ...args], cwd);
}

export function timeCall(call: () => unknown): Sample {
  const started = performance.now();
  call();
  return { seconds: (performance.now() - started) / 1000 };
}

/** Runs the contenders in turn, several times. Gives each one's median time and highest peak. */
export async function race<Name extends string>(
  contenders: Record<Name, () => Sample | Promise<Sample>>,
  rounds = ROUNDS,
) {
  const entries = Object.entries<() => Sample | Promise<Sample>>(contenders);
  const samples = entries.map((): Sample[] => []);
  for (const [, contender] of rounds > 1 ? entries.slice(0, 1) : []) await contender();
  const next = random();
  for (let round = 0; round < rounds; round++) {
    // In a virtual machine, memory costs less if the last contender has just freed it, so the order changes.
    const turns = entries.map(([, contender], at) => ({ contender, at, draw: round === 0 ? at : next() }));
    for (const { contender, at } of turns.toSorted((a, b) => a.draw - b.draw))
      samples[at].push(await contender());
  }
  const summary = (all: Sample[]) => ({
    seconds: all.map(({ seconds }) => seconds).toSorted((a, b) => a - b)[all.length >> 1],
    megabytes: Math.max(...all.map(({ megabytes }) => megabytes ?? 0)),
  });
  return Object.fromEntries(entries.map(([name], at) => [name, summary(samples[at])])) as Record<
    Name,
    Required<Sample>
  >;
}

/** Prints one figure for each contender, and how the first compares with each other. */
export function report(title: string, results: Record<string, Required<Sample>>) {
  console.log(`\n${title}`);
  const [[, ours]] = Object.entries(results);
  for (const [name, { seconds, megabytes }] of Object.entries(results)) {
    const ratio = seconds / ours.seconds;
    const versus =
      ratio >= 1
        ? `the first is ${ratio.toFixed(2)}x as fast`
        : `the first takes ${(1 / ratio).toFixed(2)}x its time`;
    const memory = megabytes > 0 ? `${megabytes.toFixed(0)} MB` : "";
    console.log(
      `  ${name.padEnd(40)} ${seconds.toFixed(3).padStart(8)} s ${memory.padStart(8)}  ${seconds === ours.seconds ? "" : versus}`,
    );
  }
}

export function assertSameFile(a: string, b: string) {
  const [first, second] = [a, b].map((path) => createHash("sha256").update(readFileSync(path)).digest("hex"));
  if (first !== second) throw new Error(`${a} and ${b} differ`);
}
