import { paths } from "../compiler/emit/names.js";
import type { DiskView } from "./disk-view.js";
import { readFile, userFiles } from "./find.js";

/** The playpen's Python files as they are now, by their path from the root. */
export function readPythonSources(view: DiskView): Map<string, Buffer> {
  return new Map(
    userFiles(view.root, /\.py$/).map((path) => {
      // Another `gen` may have written the generated package again since this one did.
      const generated = isGenerated(path) ? view.text(path) : undefined;
      return [path, generated === undefined ? readFile(view.root, path) : Buffer.from(generated)];
    }),
  );
}

/** Those of them that the user has written. */
export function ownPython(python: ReadonlyMap<string, Buffer>): Array<[path: string, source: Buffer]> {
  return [...python].filter(([path]) => !isGenerated(path));
}

function isGenerated(path: string): boolean {
  return path.startsWith(`${paths.pythonPackage}/`);
}
