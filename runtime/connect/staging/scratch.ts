import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Publication } from "../../engine/run/record.js";
import { explain } from "../errors.js";
import { disown } from "./owner.js";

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

/** A line of the journal: a leftover, the id of an upload that is one no longer, or what the run has published so far. */
type Entry = Leftover | { readonly closed: string } | { readonly published: Publication };

/** The file in a scratch folder that records a commit under way. */
export const COMMIT_JOURNAL = "commit.jsonl";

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

  /** Whether it holds a commit that has yet to be settled. */
  get hasCommit(): boolean {
    return existsSync(join(this.folder, COMMIT_JOURNAL));
  }

  /** When its run began, and what that has published before its last commit. */
  publication(): Publication | undefined {
    return this.entries().findLast((entry) => "published" in entry)?.published;
  }

  openUploads(): OpenUpload[] {
    return openUploads(this.entries());
  }

  /** Removes the folder, and all that its journal lists. One with a commit is left whole for a later run. */
  async clear(): Promise<void> {
    if (!existsSync(this.folder)) return;
    if (this.hasCommit) return disown(this.folder);
    await this.empty();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Removes all that the journal lists, and all that the folder holds but a commit's record. */
  async empty(): Promise<void> {
    for (const file of this.entries().flatMap((entry) => ("file" in entry ? [entry.file] : []))) {
      if (/^\.playpen-.*\.tmp$/.test(basename(file)) && existsSync(file)) rmSync(file, { force: true });
    }
    await this.clearUploads(this.openUploads());
    for (const entry of readdirSync(this.folder).filter((name) => name !== COMMIT_JOURNAL)) {
      rmSync(join(this.folder, entry), { recursive: true, force: true, maxRetries: 3 });
    }
  }

  private entries(): Entry[] {
    return readEntries(join(this.folder, JOURNAL));
  }

  /** Aborts these uploads, and those that earlier runs could not. One that stays open fails no run. */
  private async clearUploads(own: readonly OpenUpload[]): Promise<void> {
    if (this.hasRetried && own.length === 0) return;
    this.hasRetried = true;
    const path = join(dirname(this.folder), UNCLEARED);
    const uploads = [...openUploads(readEntries(path)), ...own];
    if (uploads.length === 0) return;
    const { clearUpload } = await import("../../connectors/s3/abort.js");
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

/** The values in a file that has one as JSON on each line. */
export function readEntries<Line = Entry>(path: string): Line[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.flatMap((line) => {
    try {
      return [JSON.parse(line) as Line];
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
