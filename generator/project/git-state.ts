import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Origin } from "../../runtime/entries/supervisor.js";

const WAIT_MS = 5000;
/** What runs write is no change to the tree, whether or not git is told to ignore it. */
const OURS = ["output", ".playpen", "node_modules"].map((name) => `:(exclude)${name}`);

/** The commit of the repository that a playpen is in, and whether its tree is clean. Nothing if git cannot tell. */
export async function gitState(root: string): Promise<Origin["git"]> {
  if (!isInRepository(root)) return undefined;
  const git = (...args: string[]): Promise<string | undefined> =>
    promisify(execFile)("git", ["--no-optional-locks", ...args], {
      cwd: root,
      timeout: WAIT_MS,
      maxBuffer: 1 << 28,
    }).then(
      ({ stdout }) => stdout.trim(),
      () => undefined,
    );
  const [commit, changes] = await Promise.all([
    git("rev-parse", "--verify", "--quiet", "HEAD"),
    git("status", "--porcelain", "--untracked-files=normal", "--", ":/", ...OURS),
  ]);
  return commit ? { commit, ...(changes !== undefined && { clean: changes === "" }) } : undefined;
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
