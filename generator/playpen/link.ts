import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, reasonOf } from "../../runtime/errors.js";
import type { Diagnostics } from "../diagnostics.js";
import { packageFolder } from "../../runtime/package-root.js";

/**
 * Links this installation into the playpen's `node_modules`, so that editors and the user's own
 * programs find the runtime and its types with no install step. What is installed there stays.
 */
export function linkPackages(root: string, diagnostics: Diagnostics): void {
  for (const name of ["playpen-gen", "@types/node"]) {
    const link = join(root, "node_modules", name);
    if (existsSync(link)) continue;
    try {
      mkdirSync(dirname(link), { recursive: true });
      if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(link);
      symlinkSync(packageFolder(name), link, "junction");
    } catch (error) {
      if (codeOf(error) === "EEXIST") continue;
      diagnostics.warning(
        `node_modules/${name}`,
        `cannot link it, so editors may not find the types: ${reasonOf(error)}`,
      );
    }
  }
}
