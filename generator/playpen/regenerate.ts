import { generate, type Generation } from "../generate.js";
import { applyChanges, findChanges, type Changes } from "./changes.js";
import { readSources } from "./find.js";
import { linkPackages } from "./link.js";

/** A generation, and what it changed on disk. After an error there are no changes. */
export interface Regeneration extends Generation {
  readonly changes: Changes | undefined;
}

/** Generates a playpen's files and writes those that have changed. */
export async function regenerate(root: string): Promise<Regeneration> {
  const generation = await generate(readSources(root));
  const { diagnostics } = generation;
  const changes = diagnostics.errorCount === 0 ? findChanges(root, generation) : undefined;
  if (changes === undefined || diagnostics.errorCount > 0) return { ...generation, changes: undefined };
  applyChanges(root, generation, changes);
  linkPackages(root, diagnostics);
  return { ...generation, changes };
}
