import type { Diagnostic } from "../../compiler/diagnostics.js";
import { isUntouched } from "../../compiler/emit/seal.js";
import type { Generation } from "../../compiler/generate.js";
import { DiskView } from "../disk-view.js";
import { STUB_PATH } from "../stubs.js";
import { typeErrors } from "./type-errors.js";

/**
 * The type errors in all of a playpen's TypeScript, against what its sources generate now. The generated files on
 * disk play no part, so they may be stale or absent. `edited` are files to see in place of those on disk.
 */
export function playpenTypeErrors(
  root: string,
  { files, stubs }: Generation,
  edited: Iterable<readonly [string, string | undefined]> = [],
): Diagnostic[] {
  const disk = new DiskView(root, edited);
  const fresh = [...stubs].filter(([path]) => isUntouched(disk.text(path) ?? stubs.get(path) ?? ""));
  const view = new DiskView(root, [...edited, ...files, ...fresh]);
  // The base of a node that no process has is no longer generated, so its folder cannot compile.
  const isUnused = (path: string): boolean => {
    const stub = path.replace(/^src\/nodes\/([^/]+)\/.*/, "src/nodes/$1/$1U.ts");
    return STUB_PATH.test(stub) && !stubs.has(stub) && disk.kind(stub) === "file";
  };
  return typeErrors(view, {
    stubs: [...stubs.keys()].filter((path) => path.endsWith(".ts")),
    includes: (path) => !files.has(path) && !isUnused(path),
  });
}
