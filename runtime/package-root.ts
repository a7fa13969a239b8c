import { createRequire } from "node:module";
import { dirname } from "node:path";

const require = createRequire(import.meta.url);

/** The folder of an installed package, as this one finds it. */
export function packageFolder(name: string): string {
  return dirname(require.resolve(`${name}/package.json`));
}

/** The folder that playpen-gen is installed in. */
export const PACKAGE_ROOT = packageFolder("playpen-gen");

/** The version of playpen-gen. */
export const VERSION = (require("playpen-gen/package.json") as { version: string }).version;

/** This installation's `playpen-gen/runtime`. */
export const RUNTIME_URL = new URL("index.js", import.meta.url).href;
