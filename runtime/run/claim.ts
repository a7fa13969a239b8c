import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmdirSync, statSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { codeOf, explain, PlaypenError } from "../errors.js";
import { Scratch } from "./scratch.js";

const HEARTBEAT_MS = 5000;
const SILENT_FOR_DEAD_MS = 60_000;
const ATTEMPTS = 4;

/** The sole right to run under one name. */
export interface Claim {
  readonly scratch: Scratch;
  /** Whether an earlier run had died without ending. What it left has been cleared. */
  readonly followsDeadRun: boolean;
  release(): Promise<void>;
}

/**
 * Claims a run's `_run` folder. Each contender first makes a scratch folder named after its process
 * and only then looks for others, so two can never both find themselves alone.
 */
export async function claimRun(recordFolder: string, name: string): Promise<Claim> {
  const host = createHash("sha256").update(hostname()).digest("hex").slice(0, 8);
  const own = `live-${host}-${process.pid}-${startTimeOf(process.pid) ?? 0}`;
  const folder = join(recordFolder, own);
  try {
    for (let attempt = 1; ; attempt++) {
      await new Scratch(folder).clear();
      mkdirSync(folder, { recursive: true });
      const others = readdirSync(recordFolder).filter((entry) => entry.startsWith("live-") && entry !== own);
      const rival = others.find((entry) => isAlive(join(recordFolder, entry), entry, host));
      if (rival === undefined) {
        for (const dead of others) await new Scratch(join(recordFolder, dead)).clear();
        return hold(folder, others.length > 0);
      }
      rmdirSync(folder);
      if (attempt === ATTEMPTS) {
        throw new PlaypenError(
          `a run named ${name} is still going (process ${rival.split("-")[2]}); wait for it, or give this one another --name`,
        );
      }
      await setTimeout(10 + Math.random() * 60);
    }
  } catch (error) {
    throw explain(`cannot use output/${name}/_run`, error);
  }
}

function hold(folder: string, followsDeadRun: boolean): Claim {
  const scratch = new Scratch(folder);
  const heartbeat = setInterval(
    () => void utimes(folder, new Date(), new Date()).catch(() => {}),
    HEARTBEAT_MS,
  ).unref();
  return {
    scratch,
    followsDeadRun,
    async release(): Promise<void> {
      clearInterval(heartbeat);
      await scratch.clear();
    },
  };
}

function isAlive(folder: string, entry: string, ownHost: string): boolean {
  const [, host, pid, started] = entry.split("-");
  // Another machine's processes cannot be seen from here, only its heartbeat.
  if (host !== ownHost)
    return Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0) < SILENT_FOR_DEAD_MS;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (codeOf(error) !== "EPERM") return false;
  }
  return (startTimeOf(Number(pid)) ?? started) === started;
}

/** When a process started, where the system tells. It sets a live one apart from a reuse of its id. */
function startTimeOf(pid: number): string | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    return fields[0] === "Z" ? "ended" : fields[19];
  } catch {
    return undefined;
  }
}
