import { basename, dirname, join } from "node:path";
import type { DiskView } from "../disk-view.js";

/** Lays a file beside each stub that compiles only if the stub's default export is a node. Gives the stub of each. */
export function layProbes(view: DiskView, stubs: readonly string[]): Map<string, string> {
  return new Map(
    stubs.map((stub) => {
      const probe = join(view.root, dirname(stub), ".probe.ts");
      view.lay(
        probe,
        `import type Stub from "./${basename(stub, ".ts")}.js";\nexport type Statement = (typeof Stub)["statement"];\n`,
      );
      return [probe, stub];
    }),
  );
}
