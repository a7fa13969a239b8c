import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, MANIFEST, PACKAGE_ROOT, packageFolder, reasonOf } from "../../runtime/entries/basics.js";
import type { Diagnostics } from "../compiler/diagnostics.js";

/**
 * Links this installation into the playpen's `node_modules`, so that editors, `npm test` and the user's
 * own programs find it with no install step. What is installed there stays.
 */
export function linkPackages(root: string, diagnostics: Diagnostics): void {
  const targets = {
    "playpen-gen": PACKAGE_ROOT,
    "@types/node": packageFolder("@types/node"),
    // Windows runs no link to a script.
    ...(process.platform !== "win32" && { ".bin/gen": join(PACKAGE_ROOT, "dist/generator/cli/main.js") }),
  };
  for (const [name, target] of Object.entries(targets)) {
    const link = join(root, "node_modules", name);
    if (existsSync(link)) continue;
    try {
      mkdirSync(dirname(link), { recursive: true });
      if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(link);
      symlinkSync(target, link, "junction");
    } catch (error) {
      if (codeOf(error) === "EEXIST") continue;
      diagnostics.warning(
        "file",
        `node_modules/${name}`,
        `cannot link it, so editors may not find the types: ${reasonOf(error)}`,
      );
    }
  }
}

/** Compiler `paths` that lead each import of this package to this installation's types. */
export const OWN_TYPES: Readonly<Record<string, string[]>> = Object.fromEntries(
  Object.entries(MANIFEST.exports).flatMap(([name, { types }]) =>
    types ? [[`playpen-gen${name.slice(1)}`, [join(PACKAGE_ROOT, types)]]] : [],
  ),
);
