import { existsSync } from "node:fs";
import { join } from "node:path";
import { generate, withTypes, type Generation } from "../compiler/generate.js";
import { findChanges } from "./changes.js";
import { readSources } from "./find.js";
import { reportPythonFields } from "./python-fields.js";
import { reportUnusedStubs } from "./stubs.js";
import { playpenTypeErrors } from "./typescript/check-playpen.js";

/** Looks for mistakes, type errors and stale generated files, and changes nothing. */
export async function checkPlaypen(root: string): Promise<Generation> {
  const generation = await generate(readSources(root));
  const { diagnostics, fields, tables, nodes } = generation;
  const isValid = diagnostics.errorCount === 0;
  if (isValid) reportDrift(root, generation);
  if (isValid || (tables.length > 0 && !fields.some(({ isBroken }) => isBroken))) {
    diagnostics.add(playpenTypeErrors(root, isValid ? generation : withTypes(generation)));
    for (const node of nodes) if (node.kind === "python") reportPythonFields(root, node, diagnostics);
  }
  return generation;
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
