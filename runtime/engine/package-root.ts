import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const require = createRequire(import.meta.url);

/** The folder of an installed package, as this one finds it. */
export function packageFolder(name: string): string {
  return dirname(require.resolve(`${name}/package.json`));
}

/** The folder that playpen-gen is installed in. */
export const PACKAGE_ROOT = packageFolder("playpen-gen");

/** What its `package.json` says. */
export const MANIFEST = require("playpen-gen/package.json") as {
  exports: Record<string, { types?: string }>;
};

/** The built form of one of the runtime's entry files. */
export function builtFile(entry: string): URL {
  return pathToFileURL(join(PACKAGE_ROOT, "dist/runtime", `${entry}.js`));
}
