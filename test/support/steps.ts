import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GEN, type Playpen } from "./playpen.js";

/** Runs `gen`, and signals it at a step of its commit. The servers go on answering meanwhile. */
export async function stoppedAt(pen: Playpen, step: number, signal: string, ...args: string[]) {
  rmSync(pen.path("steps"), { force: true });
  const hook = join(import.meta.dirname, "at-step.cjs");
  const run = pen.spawn(process.execPath, ["--require", hook, GEN, "run", "p", "--no-check", ...args], {
    AT_STEP: String(step),
    SIGNAL: signal,
    STEPS: pen.path("steps"),
  });
  return { status: await run.ended, stderr: run.stderr, steps: pen.read("steps").trim().split("\n") };
}

/** The temporaries and journals that are left in a playpen. */
export function litter(pen: Playpen) {
  return readdirSync(pen.root, { recursive: true, encoding: "utf8" }).filter(
    (name) => !name.startsWith("node_modules") && /\.playpen-|live-/.test(name),
  );
}
