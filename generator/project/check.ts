import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { generate, withTypes, type Generation } from "../compiler/generate.js";
import { reportBreaking } from "../compiler/lock/breaking.js";
import { LOCK } from "../compiler/sources.js";
import { findChanges } from "./changes.js";
import { readSources } from "./find.js";
import { tablesAt } from "./history.js";
import { reportPythonFields } from "./python-fields.js";
import { reportUnusedStubs } from "./stubs.js";
import { playpenTypeErrors } from "./typescript/check-playpen.js";

/** Looks for mistakes, type errors and stale generated files, and changes nothing. With a git ref, it also looks for breaking changes since then. */
export async function checkPlaypen(root: string, against?: string): Promise<Generation> {
  const generation = await generate(await readSources(root));
  const { diagnostics, fields, tables, nodes } = generation;
  const isValid = diagnostics.errorCount === 0;
  if (isValid) reportDrift(root, generation);
  if (isValid && against !== undefined)
    reportBreaking(await tablesAt(root, against), tables, against, diagnostics);
  if (isValid || (tables.length > 0 && !fields.some(({ isBroken }) => isBroken))) {
    diagnostics.add(playpenTypeErrors(root, isValid ? generation : withTypes(generation)));
    for (const node of nodes) if (node.kind === "python") reportPythonFields(root, node, diagnostics);
  }
  return generation;
}

/** A checkout may leave out all the files of a kind, such as the queues or one target. None of those is then stale. */
function reportDrift(root: string, generation: Generation): void {
  const { diagnostics, files } = generation;
  const { stale, leftover, newStubs } = findChanges(root, generation);
  reportUnusedStubs(root, [...generation.stubs.keys()], diagnostics);
  const exists = (path: string): boolean => existsSync(resolve(root, path));
  const kindOf = (path: string): string =>
    generation.outs.get(path) ?? (path === LOCK ? path : path.startsWith("src/nodes/") ? "nodes" : "");
  const kept = new Set([...files.keys()].filter(exists).concat(leftover).map(kindOf));
  const isGenerated = kept.has("");
  if (!kept.has(LOCK))
    diagnostics[isGenerated ? "error" : "warning"](
      "lock",
      LOCK,
      "the lock is missing; restore it from version control, or for a first one run gen queues",
    );
  for (const path of newStubs)
    diagnostics[isGenerated ? "error" : "warning"](
      "stub",
      path,
      exists(path)
        ? "this stub has not been edited, and its node's queues have changed; run gen queues"
        : "this node's file is missing; gen queues writes a stub for it",
    );
  for (const path of stale.filter((each) => kept.has(kindOf(each))))
    diagnostics.error(
      "generated-file",
      path,
      `this ${path === LOCK ? "lock" : "generated file"} is ${exists(path) ? "out of date" : "missing"}; run gen queues`,
    );
  for (const path of leftover)
    diagnostics.error("generated-file", path, "this generated file is left over; run gen queues");
}
