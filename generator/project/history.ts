import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { explain, PlaypenError, quote } from "../../runtime/entries/basics.js";
import { pathOf } from "../compiler/diagnostics.js";
import { generate } from "../compiler/generate.js";
import type { TableDef } from "../compiler/schema/model.js";
import { CONFIG, DICTIONARY, gatherSources, LOCK, TABLES } from "../compiler/sources.js";
import { readFile } from "./find.js";

/** A playpen's tables as they were at a git ref. An include that git does not track is taken as it is now. */
export async function tablesAt(root: string, ref: string): Promise<readonly TableDef[]> {
  const git = (...args: string[]): Buffer | undefined => {
    const { status, stdout, error } = spawnSync("git", args, { cwd: root, maxBuffer: 1 << 30 });
    if (error !== undefined) throw explain("--against needs git", error);
    return status === 0 ? stdout : undefined;
  };
  if (git("rev-parse", "--git-dir") === undefined)
    throw new PlaypenError("--against needs the playpen to be in a git repository");
  const commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`)
    ?.toString()
    .trim();
  if (commit === undefined)
    throw new PlaypenError(
      `--against ${quote(ref)}: git knows no such commit; in CI, fetch it first and name it as origin/<branch>`,
    );
  const sources = await gatherSources((path) => {
    const isUntracked = (): boolean =>
      ![CONFIG, LOCK, TABLES, DICTIONARY].includes(path) &&
      existsSync(resolve(root, path)) &&
      !git("ls-files", "--error-unmatch", "--", path);
    return (
      git("cat-file", "blob", `${commit}:./${path}`) ?? (isUntracked() ? readFile(root, path) : undefined)
    );
  });
  if (!sources.has(TABLES)) return [];
  const { tables, diagnostics } = await generate(sources);
  const [error] = diagnostics.items.filter(({ severity }) => severity === "error");
  if (error !== undefined)
    throw new PlaypenError(`at ${ref}, ${pathOf(error)} has an error: ${error.message}`);
  return tables;
}
