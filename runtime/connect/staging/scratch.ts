import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { threadId } from "node:worker_threads";
import { explain } from "../errors.js";
import { disown } from "./owner.js";

/** A connector whose temporaries lie elsewhere than on a disk. */
export interface Cleaner {
  /** Removes those that a folder's journal lists. It fails no run. */
  clear?(scratch: Scratch): Promise<void>;
}

/** Gives the connectors. */
export type Cleaners = () => Promise<ReadonlyArray<Cleaner>>;

/** The file in a scratch folder that records a commit under way. */
export const COMMIT_JOURNAL = "commit.jsonl";

const JOURNAL = "journal.jsonl";
// A path may hold the value of an `env` parameter.
const PRIVATE = { mode: 0o600 };

let made = 0;

/** A run's own folder of temporaries, with a journal of those that it keeps elsewhere. */
export class Scratch {
  constructor(
    readonly folder: string,
    /** Loads the connectors, which only a run that has left something with one of them needs. */
    private readonly cleaners: Cleaners = async () => [],
  ) {}

  /** The scratch folder of another run. */
  other(folder: string): Scratch {
    return new Scratch(folder, this.cleaners);
  }

  /** A path in the folder that nothing has yet. */
  newPath(purpose: string): string {
    return join(this.folder, `${purpose}-${threadId}.${++made}`);
  }

  /** Notes what must be known even if the run is killed, such as a temporary `file` before it is made. */
  journal(entry: object): void {
    try {
      appendFileSync(join(this.folder, JOURNAL), `${JSON.stringify(entry)}\n`, PRIVATE);
    } catch (error) {
      throw explain("cannot write the run's journal", error);
    }
  }

  /** The file that lists what earlier runs could not clear. It lies beside the scratch folders, so that it outlives them. */
  get uncleared(): string {
    return join(dirname(this.folder), ".open-uploads");
  }

  /** Whether it holds a commit that has yet to be settled. */
  get hasCommit(): boolean {
    return existsSync(join(this.folder, COMMIT_JOURNAL));
  }

  /** The values that the journal has under a key. */
  noted<Value>(key: string): Value[] {
    return readEntries<Record<string, Value>>(join(this.folder, JOURNAL)).flatMap(
      (entry) => entry[key] ?? [],
    );
  }

  /** Removes the folder, and all that its journal lists. One with a commit is left whole for a later run. */
  async clear(): Promise<void> {
    if (!existsSync(this.folder)) return;
    if (this.hasCommit) return disown(this.folder);
    await this.empty();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Removes the temporary files that the journal lists. */
  removeOutlying(): void {
    for (const file of this.noted<string>("file")) {
      if (/^\.playpen-.*\.tmp$/.test(basename(file)) && existsSync(file)) rmSync(file, { force: true });
    }
  }

  /** Removes all that the journal lists, and all that the folder holds but a commit's record. */
  async empty(): Promise<void> {
    this.removeOutlying();
    const isTidy = readEntries<object>(join(this.folder, JOURNAL)).every(
      (entry) => "file" in entry || "published" in entry,
    );
    if (!isTidy || existsSync(this.uncleared))
      for (const cleaner of await this.cleaners()) await cleaner.clear?.(this);
    for (const entry of readdirSync(this.folder).filter((name) => name !== COMMIT_JOURNAL)) {
      rmSync(join(this.folder, entry), { recursive: true, force: true, maxRetries: 3 });
    }
  }
}

/** The values in a file that has one as JSON on each line. */
export function readEntries<Line>(path: string): Line[] {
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
