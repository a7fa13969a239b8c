import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  explain,
  followLinks,
  isInUse,
  keepAlive,
  ownedFolders,
  ownFolderIn,
} from "../../../runtime/entries/basics.js";

/** A folder in `.playpen/` for one build. No other build writes there, so its files never change under a run. */
export class BuildFolder {
  readonly path: string;

  private readonly stopHeartbeat: () => void;

  constructor(root: string) {
    // Node goes by a module's real path, so paths from the bundle must too.
    this.path = ownFolderIn(followLinks(join(root, ".playpen")));
    attempt(() => mkdirSync(this.path, { recursive: true }));
    for (const other of ownedFolders(dirname(this.path))) if (!isInUse(other)) remove(other);
    this.stopHeartbeat = keepAlive(this.path);
  }

  /** Writes a file, and gives its path. */
  write(name: string, text: string): string {
    attempt(() => writeFileSync(join(this.path, name), text));
    return join(this.path, name);
  }

  remove(): void {
    this.stopHeartbeat();
    remove(this.path);
  }
}

function attempt(action: () => void): void {
  try {
    action();
  } catch (error) {
    throw explain("cannot write to .playpen/", error);
  }
}

function remove(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // It is another user's, or still open on Windows. A later build tries again.
  }
}
