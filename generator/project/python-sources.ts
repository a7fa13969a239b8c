import { basename } from "node:path";
import { paths } from "../compiler/emit/names.js";
import type { DiskView } from "./disk-view.js";
import { readFile, userFiles } from "./find.js";

/** The playpen's Python files as they are now, by their path from the root. Of other processes' stubs, it has only those that are mentioned. */
export function readPythonSources(view: DiskView, otherStubs: readonly string[]): Map<string, Buffer> {
  const all = new Map(
    userFiles(view.root, /\.py$/).map((path) => {
      // Another `gen` may have written the generated package again since this one did.
      const generated = isGenerated(path) ? view.text(path) : undefined;
      return [path, generated === undefined ? readFile(view.root, path) : Buffer.from(generated)];
    }),
  );
  const kept = new Map([...all].filter(([path]) => !otherStubs.includes(path)));
  // A map's loop comes to what is added on the way.
  for (const [own, source] of kept)
    for (const path of isGenerated(own) ? [] : otherStubs) {
      const stub = all.get(path);
      if (stub && source.includes(basename(path, ".py"))) kept.set(path, stub);
    }
  return kept;
}

/** Those of them that the user has written. */
export function ownPython(python: ReadonlyMap<string, Buffer>): Array<[path: string, source: Buffer]> {
  return [...python].filter(([path]) => !isGenerated(path));
}

function isGenerated(path: string): boolean {
  return path.startsWith(`${paths.pythonPackage}/`);
}
