import type { Diagnostic } from "../../compiler/diagnostics.js";
import type { DiskView, Observations } from "../disk-view.js";
import { readNote, writeNote } from "../notes.js";
import { layProbes } from "./probes.js";
import type { CheckScope } from "./type-errors.js";

interface Verdict extends Observations {
  readonly scope: string;
}

/**
 * The type errors in code that is about to run. A pass is remembered under `name`, and stands only while the disk
 * gives the same answer to every question that the compiler asked, down to the files that it looked for in vain.
 */
export async function typeErrorsUnlessPassed(
  view: DiskView,
  name: string,
  scope: Omit<CheckScope, "includes">,
): Promise<Diagnostic[]> {
  if (scope.stubs.length === 0 && !scope.entries?.length) return [];
  layProbes(view, scope.stubs);
  const verdict = readNote<Verdict>(view.root, `${name} types`);
  if (verdict?.scope === JSON.stringify(scope) && view.stillHolds(verdict)) return [];
  const { typeErrors } = await import("./type-errors.js");
  const { result, observations } = view.observe(() => typeErrors(view, scope));
  if (result.length === 0)
    writeNote(view.root, `${name} types`, {
      ...observations,
      scope: JSON.stringify(scope),
    } satisfies Verdict);
  return result;
}
