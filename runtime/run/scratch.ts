import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { explain } from "../errors.js";

/** Something that a run has made outside its scratch folder, and must not leave behind. */
export type Leftover = { readonly file: string };

const JOURNAL = "journal.jsonl";

/** A run's own folder of temporaries, with a journal of those that it keeps elsewhere. */
export class Scratch {
  private made = 0;

  constructor(readonly folder: string) {}

  /** A path in the folder that nothing has yet. */
  newPath(purpose: string): string {
    return join(this.folder, `${purpose}-${++this.made}`);
  }

  /** Notes a temporary before it is made, so that it can be cleared even if the run is killed. */
  journal(leftover: Leftover): void {
    try {
      appendFileSync(join(this.folder, JOURNAL), `${JSON.stringify(leftover)}\n`);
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
    const journal = join(this.folder, JOURNAL);
    // A last line with no end was cut off, so what it names was never made.
    const lines = existsSync(journal) ? readFileSync(journal, "utf8").split("\n").slice(0, -1) : [];
    for (const { file } of lines.map((line) => JSON.parse(line) as Leftover)) {
      if (/^\.playpen-.*\.tmp$/.test(basename(file)) && existsSync(file)) rmSync(file);
    }
    for (const entry of readdirSync(this.folder)) {
      rmSync(join(this.folder, entry), { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
