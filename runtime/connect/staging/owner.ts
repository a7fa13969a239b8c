// A folder that belongs to one live process is named after it, so that others can tell when it is abandoned.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { threadId } from "node:worker_threads";
import { sha256 } from "../digest.js";
import { codeOf } from "../errors.js";

const HEARTBEAT_MS = 5000;
const SILENT_FOR_DEAD_MS = 60_000;
const PREFIX = "live-";
const DISOWNED = "disowned";
const HOST = sha256(hostname()).slice(0, 8);

let named = 0;

/** A new path under `parent` for a folder of this process. */
export function ownFolderIn(parent: string): string {
  return join(
    parent,
    `${PREFIX}${HOST}-${process.pid}-${startTimeOf(process.pid) ?? 0}-${threadId}.${++named}`,
  );
}

/** The folders under `parent` that belong to a process, alive or not. */
export function ownedFolders(parent: string): string[] {
  return readdirSync(parent)
    .filter((entry) => entry.startsWith(PREFIX))
    .map((entry) => join(parent, entry));
}

/** The id of a folder's process. */
export function ownerOf(folder: string): number {
  return Number(basename(folder).split("-")[2]);
}

/** Whether a folder's process ran on this machine. */
export function isLocal(folder: string): boolean {
  return basename(folder).split("-")[1] === HOST;
}

/** Shows other machines that a folder is in use, until the function that it gives is called. */
export function keepAlive(folder: string): () => void {
  const touch = (): void => void utimes(folder, new Date(), new Date()).catch(() => {});
  const heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  return () => clearInterval(heartbeat);
}

/** Gives up a folder that has to stay, although this process may live on. */
export function disown(folder: string): void {
  try {
    writeFileSync(join(folder, DISOWNED), "");
  } catch {
    // On a full disk, the folder is given up when the process ends.
  }
}

/** Whether a folder has been given up. */
export function isDisowned(folder: string): boolean {
  return existsSync(join(folder, DISOWNED));
}

/** Whether a folder's process is still using it. */
export function isInUse(folder: string): boolean {
  if (isDisowned(folder)) return false;
  // Another machine's processes cannot be seen from here, only its heartbeat.
  if (!isLocal(folder))
    return Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0) < SILENT_FOR_DEAD_MS;
  const [pid, started] = [ownerOf(folder), basename(folder).split("-")[3]];
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) !== "EPERM") return false;
  }
  return (startTimeOf(pid) ?? started) === started;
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
