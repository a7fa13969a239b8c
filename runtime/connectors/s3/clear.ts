import { rmSync, writeFileSync } from "node:fs";
import { attempt } from "../../connect/errors.js";
import { readEntries, type Scratch } from "../../connect/staging/scratch.js";
import { openUploads, type OpenUpload } from "./leftovers.js";

const KEEP_TRYING_MS = 7 * 24 * 60 * 60 * 1000;

const retried = new WeakSet<Scratch>();

/** Aborts a run's open uploads, and those that earlier runs could not. One that stays open fails no run. */
export async function clearUploads(scratch: Scratch): Promise<void> {
  const own = openUploads(scratch);
  if (retried.has(scratch) && own.length === 0) return;
  retried.add(scratch);
  const path = scratch.uncleared;
  const uploads = [...readEntries<{ upload: OpenUpload }>(path).map(({ upload }) => upload), ...own];
  if (uploads.length === 0) return;
  const { clearUpload } = await import("./abort.js");
  const lines = await Promise.all(
    uploads.map(async (upload) => {
      const cause = await clearUpload(upload);
      if (cause === undefined) return "";
      const isKept = Date.now() - upload.startedAt < KEEP_TRYING_MS;
      const next = isKept ? "a later run will try again" : "abort it by hand";
      console.error(`warning: cannot clear an unfinished upload to ${upload.name}: ${cause}; ${next}`);
      return isKept ? `${JSON.stringify({ upload })}\n` : "";
    }),
  );
  // The disk may be full until the folder is emptied, and the warning has named each upload.
  attempt(() =>
    lines.some(Boolean)
      ? writeFileSync(path, lines.join(""), { mode: 0o600 })
      : rmSync(path, { force: true }),
  );
}
