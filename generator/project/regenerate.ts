import { generate, type Generation } from "../compiler/generate.js";
import type { Sources } from "../compiler/sources.js";
import { applyChanges, findChanges, type Changes } from "./changes.js";
import { readSources } from "./find.js";
import { linkPackages } from "./link.js";
import { reportUnusedStubs } from "./stubs.js";

/** A generation, and what it changed on disk. After an error there are no changes. */
export interface Regeneration extends Generation {
  readonly changes: Changes | undefined;
}

/** Generates a playpen's files and stubs, and writes those that have changed. `seek` hears where it looks for sources. */
export async function regenerate(root: string, seek?: (path: string) => void): Promise<Regeneration> {
  const result = write(root, await generate(await readSources(root, seek)), true);
  if (result.changes !== undefined) reportUnusedStubs(root, [...result.stubs.keys()], result.diagnostics);
  return result;
}

/** Generates for code that is about to run: all of it, or at least one process. It writes no stub. */
export async function regenerateToRun(
  root: string,
  sources: Sources,
  process?: string,
): Promise<Regeneration> {
  return write(root, await generate(sources, process), false);
}

function write(root: string, generation: Generation, withStubs: boolean): Regeneration {
  const { diagnostics } = generation;
  const changes = diagnostics.errorCount === 0 ? findChanges(root, generation) : undefined;
  if (changes === undefined || diagnostics.errorCount > 0) return { ...generation, changes: undefined };
  applyChanges(root, generation, withStubs ? changes : { ...changes, newStubs: [] });
  linkPackages(root, diagnostics);
  return { ...generation, changes };
}
