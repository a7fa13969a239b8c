import { count } from "../../runtime/entries/basics.js";
import { generate } from "../compiler/generate.js";
import { LOCK } from "../compiler/sources.js";
import { findPlaypen, readFile, readSources } from "../project/find.js";
import { regenerate } from "../project/regenerate.js";
import { replaceFiles, type FileChange } from "../project/replace-file.js";
import type { Renaming } from "../tools/rename/plan.js";
import { checkNames, planRename } from "../tools/rename/rename.js";
import { interruption } from "./interrupt.js";
import { note, printDiagnostics, refuse, say, summarize } from "./print.js";

/** `gen rename`. */
export async function renameCommand(
  wanted: Renaming,
  { dryRun, force = false }: { dryRun?: boolean; force?: boolean },
): Promise<number> {
  const root = findPlaypen(process.cwd());
  const sources = await readSources(root);
  const before = await generate(sources);
  if (before.diagnostics.errorCount > 0) return refuse(before.diagnostics);
  const renaming = checkNames(root, wanted, before);
  const { diagnostics, files, lock, hasDoubts } = await planRename(root, sources, before, renaming, force);
  if (diagnostics.errorCount > 0) {
    refuse(diagnostics);
    if (hasDoubts)
      note(
        "A row may reach a use that cannot be followed. Add --force to rename all the same, and then mend each place yourself.",
      );
    return 1;
  }
  if (!dryRun) {
    // From here on Ctrl-C has to wait, or it could leave some files changed.
    interruption();
    if (!sources.has(LOCK)) await regenerate(root);
    replaceFiles(root, [...files, { path: LOCK, before: readFile(root, LOCK), after: lock }]);
    await regenerate(root);
  }
  for (const file of files) (dryRun ? say : summarize)(changedLines(file).join("\n"));
  printDiagnostics(diagnostics);
  const { kind, from, to } = renaming;
  summarize(
    `${dryRun ? "Would rename" : "Renamed"} the ${kind} ${from} to ${to} in ${count(files.length, "file")}.`,
  );
  if (diagnostics.items.length > 0)
    note("warning: look at each place that has a warning above; it may need the new name too");
  return 0;
}

/** No edit adds or removes a line. */
function changedLines({ path, before, after, movesTo }: FileChange): string[] {
  const [old = [], lines = []] = [before, after].map((bytes) =>
    new TextDecoder().decode(bytes).split(/\r\n?|\n/),
  );
  const changes = lines.flatMap((line, at) =>
    line === old[at] ? [] : [`${path}:${at + 1}`, `  - ${old[at]?.trim()}`, `  + ${line.trim()}`],
  );
  return movesTo === undefined ? changes : [`${path} -> ${movesTo}`, ...changes];
}
