import { existsSync } from "node:fs";
import { join } from "node:path";
import { count } from "../../runtime/core/errors.js";
import { generate, withTypes, type Generation } from "../compiler/generate.js";
import { findChanges } from "../project/changes.js";
import { findPlaypen, readSources } from "../project/find.js";
import { reportPythonFields } from "../project/python-fields.js";
import { reportUnusedStubs } from "../project/stubs.js";
import { playpenTypeErrors } from "../project/typescript/check-playpen.js";
import { note, printDiagnostics, summarize } from "./print.js";

/** `gen check`. */
export async function checkCommand({ strict }: { strict?: boolean }): Promise<number> {
  const root = findPlaypen(process.cwd());
  const generation = await generate(readSources(root));
  const { diagnostics, fields, tables, nodes } = generation;
  const isValid = diagnostics.errorCount === 0;
  if (isValid) reportDrift(root, generation);
  if (isValid || (tables.length > 0 && !fields.some(({ isBroken }) => isBroken))) {
    diagnostics.add(playpenTypeErrors(root, isValid ? generation : withTypes(generation)));
    for (const node of nodes) if (node.kind === "python") reportPythonFields(root, node, diagnostics);
  }
  printDiagnostics(diagnostics);
  if (diagnostics.errorCount > 0) return 1;
  if (strict && diagnostics.items.length > 0) {
    note("error: --strict allows no warning");
    return 1;
  }
  summarize(`Checked ${count(tables.length, "queue")} and ${count(nodes.length, "node")}: no errors.`);
  return 0;
}

/** A checkout that leaves all generated files out has nothing that could be stale. */
function reportDrift(root: string, generation: Generation): void {
  const { diagnostics, files } = generation;
  const { stale, leftover, newStubs } = findChanges(root, generation);
  reportUnusedStubs(root, [...generation.stubs.keys()], diagnostics);
  const exists = (path: string): boolean => existsSync(join(root, path));
  const isGenerated = leftover.length > 0 || [...files.keys()].some(exists);
  for (const path of newStubs)
    diagnostics[isGenerated ? "error" : "warning"](
      path,
      exists(path)
        ? "this stub has not been edited, and its node's queues have changed; run gen queues"
        : "this node's file is missing; gen queues writes a stub for it",
    );
  if (!isGenerated) return;
  for (const path of stale)
    diagnostics.error(
      path,
      `this generated file is ${exists(path) ? "out of date" : "missing"}; run gen queues`,
    );
  for (const path of leftover) diagnostics.error(path, "this generated file is left over; run gen queues");
}
