import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Diagnostics } from "../compiler/diagnostics.js";
import { isUntouched } from "../compiler/emit/seal.js";
import { readFile } from "./find.js";

/** Matches the path of a node's file, and gives the node's name in lower case. */
export const STUB_PATH = /^src\/(?:nodes\/([^/]+)\/\1U\.ts|python\/(\p{XIDC}+)U\.py)$/u;

/** The name of a stub's node, in lower case. */
export function nodeOfStub(path: string): string {
  const [, inTypeScript, inPython = ""] = STUB_PATH.exec(path) ?? [];
  return inTypeScript ?? inPython;
}

/** The paths of the nodes' files that are on disk. */
export function stubsOnDisk(root: string): string[] {
  const namesIn = (folder: string): string[] =>
    existsSync(join(root, folder)) ? readdirSync(join(root, folder)) : [];
  return [
    ...namesIn("src/nodes").map((name) => `src/nodes/${name}/${name}U.ts`),
    ...namesIn("src/python").map((name) => `src/python/${name}`),
  ].filter((path) => STUB_PATH.test(path) && existsSync(join(root, path)));
}

/** A node that is about to run. */
export interface NodeStub {
  readonly path: string;
  /** The stub that `gen queues` would write for it now. */
  readonly fresh: string;
  /** What that stub throws, if it does. */
  readonly unfinished?: string | undefined;
}

/** Warns of each stub that has been edited, and that is not among those `used`. Gives their paths. */
export function reportUnusedStubs(root: string, used: readonly string[], diagnostics: Diagnostics): string[] {
  const known = new Set(used);
  const unused = stubsOnDisk(root).filter(
    (path) => !known.has(path) && !isUntouched(readFile(root, path).toString()),
  );
  for (const path of unused)
    diagnostics.warning("stub", path, "this stub is unused: no process has its node. It is left as it is");
  return unused;
}

/** Says why a node's file must not run, given its text and the edited stubs that are unused. */
export function stubProblem(
  { path, fresh, unfinished }: NodeStub,
  text: string | undefined,
  unused: readonly string[],
): string | undefined {
  const [orphan] = unused;
  const renamed =
    orphan &&
    `${unused.join(" and ")} ${unused.length === 1 ? "is" : "are"} unused. If the node was renamed, run gen rename node ${nodeOfStub(orphan)} ${nodeOfStub(path)}`;
  if (text === undefined)
    return `this node has no code${renamed ? `, while ${renamed}. Otherwise` : "; restore the file, or"} run gen queues for a stub to edit`;
  if (!isUntouched(text)) return undefined;
  if (renamed)
    return `this stub has not been edited, while ${renamed}. Otherwise edit this one, or delete the other${unfinished ? `; ${unfinished}` : ""}`;
  if (unfinished !== undefined) return `this stub has not been edited; ${unfinished}`;
  if (text.replaceAll("\r\n", "\n") !== fresh)
    return "this stub has not been edited, and its node's queues have changed; run gen queues";
  return undefined;
}
