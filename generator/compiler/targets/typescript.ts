import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../../runtime/entries/basics.js";
import { header } from "../emit/header.js";
import { emitClasses } from "../emit/queues.js";
import { byCodeUnit } from "../name-map.js";
import type { TableDef } from "../schema/model.js";

const CORE = join(PACKAGE_ROOT, "runtime/core");

let core: Array<[string, string]> | undefined;

/** The queue classes, with their own copy of the core. */
export function emitTypeScript(
  tables: readonly TableDef[],
  out: string,
  ending: string,
): Array<[string, string]> {
  core ??= readdirSync(CORE, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts"))
    .toSorted(byCodeUnit)
    .map((path) => [
      path.replaceAll("\\", "/"),
      readFileSync(join(CORE, path), "utf8").replaceAll("\r\n", "\n"),
    ]);
  return [
    ...emitClasses(tables, out, { hasOwnCore: true, ending }),
    ...core.map(([path, text]): [string, string] => [
      `${out}/core/${path}`,
      `// ${header(["its own core"])}\n${text.replaceAll(/\.js";$/gm, `${ending}";`)}`,
    ]),
  ];
}
