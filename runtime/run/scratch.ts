import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { explain } from "../errors.js";

/** A multipart upload to S3. */
export interface OpenUpload {
  readonly id: string;
  readonly bucket: string;
  readonly key: string;
  /** The name of its object, for messages. */
  readonly name: string;
  /** Stands for the endpoint that it is on. */
  readonly server: string;
  readonly startedAt: number;
}

/** Something that a run has made outside its scratch folder, and must not leave behind. */
export type Leftover = { readonly file: string } | { readonly upload: OpenUpload };

/** A line of the journal: a leftover, or the id of an upload that is one no longer. */
type Entry = Leftover | { readonly closed: string };

const JOURNAL = "journal.jsonl";
// Beside the scratch folders, so that it outlives them.
const UNCLEARED = ".open-uploads";
const KEEP_TRYING_MS = 7 * 24 * 60 * 60 * 1000;
// A key may hold the value of an `env` parameter.
const PRIVATE = { mode: 0o600 };

/** A run's own folder of temporaries, with a journal of those that it keeps elsewhere. */
export class Scratch {
  private made = 0;
  private hasRetried = false;

  constructor(readonly folder: string) {}

  /** A path in the folder that nothing has yet. */
  newPath(purpose: string): string {
    return join(this.folder, `${purpose}-${++this.made}`);
  }

  /** Notes a temporary before it is made, so that it can be cleared even if the run is killed. */
  journal(entry: Entry): void {
    try {
      appendFileSync(join(this.folder, JOURNAL), `${JSON.stringify(entry)}\n`, PRIVATE);
    } catch (error) {
      throw explain("cannot write the run's journal", error);
    }
  }

  /** Removes the folder, and all that its journal lists. */
  async clear(): Promise<void> {
    if (!existsSync(this.folder)) return;
    await this.empty();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Removes all that the folder holds and the journal lists. */
  async empty(): Promise<void> {
    const entries = readEntries(join(this.folder, JOURNAL));
    for (const file of entries.flatMap((entry) => ("file" in entry ? [entry.file] : []))) {
      if (/^\.playpen-.*\.tmp$/.test(basename(file)) && existsSync(file)) rmSync(file);
    }
    await this.clearUploads(openUploads(entries));
    for (const entry of readdirSync(this.folder)) {
      rmSync(join(this.folder, entry), { recursive: true, force: true, maxRetries: 3 });
    }
  }

  /** Aborts these uploads, and those that earlier runs could not. One that stays open fails no run. */
  private async clearUploads(own: readonly OpenUpload[]): Promise<void> {
    if (this.hasRetried && own.length === 0) return;
    this.hasRetried = true;
    const path = join(dirname(this.folder), UNCLEARED);
    const uploads = [...openUploads(readEntries(path)), ...own];
    if (uploads.length === 0) return;
    const { clearUpload } = await import("../stores/s3/abort.js");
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
    try {
      if (lines.some(Boolean)) writeFileSync(path, lines.join(""), PRIVATE);
      else rmSync(path, { force: true });
    } catch {
      // The disk may be full until the folder is emptied, and the warning has named each upload.
    }
  }
}

function readEntries(path: string): Entry[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.flatMap((line) => {
    try {
      return [JSON.parse(line) as Entry];
    } catch {
      // A kill or a full disk can cut a line off, which must not stop every later run.
      return [];
    }
  });
}

function openUploads(entries: readonly Entry[]): OpenUpload[] {
  const closed = new Set(entries.flatMap((entry) => ("closed" in entry ? [entry.closed] : [])));
  return entries.flatMap((entry) =>
    "upload" in entry && !closed.has(entry.upload.id) ? [entry.upload] : [],
  );
}
