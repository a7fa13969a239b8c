import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { attempt, sha256, type Config } from "../../runtime/entries/basics.js";
import type { CodeRecord } from "../../runtime/entries/supervisor.js";
import { byCodeUnit } from "../compiler/name-map.js";
import { installed } from "../project/packages.js";
import { ownPython } from "../project/python-sources.js";
import type { Build } from "./build.js";
import type { Generated } from "./preparation.js";

/** What a run's record says of its schema and code. Generated files follow from those and the version, and are left out. */
export async function codeRecord(
  { prepared, view, sources }: Generated,
  { bundle, python, code }: Build,
  config: Config,
): Promise<CodeRecord> {
  const asBundled = (path: string): Uint8Array | string => {
    const [bytes, text = ""] = [attempt(() => readFileSync(resolve(view.root, path))), view.text(path)];
    // The view drops a byte order mark, and the file may have been saved since.
    return bytes && new TextDecoder().decode(bytes) === text ? bytes : text;
  };
  const files = [
    ...[...sources].filter(
      ([path]) => /\.csv$|(?:^|\/)config\.yaml$/.test(path) || prepared.sources.includes(path),
    ),
    ...bundle.files.map((path) => [path, asBundled(path)] as const),
    ...ownPython(python),
  ]
    .map(([path, contents]): [string, string] => [path, sha256(contents)])
    .toSorted(([a], [b]) => byCodeUnit(a, b));
  return {
    sha256: sha256(files.map(([path, hash]) => `${hash}  ${path}\n`).join("")),
    files: Object.fromEntries(files),
    environment: Object.keys(code.environment).toSorted(byCodeUnit),
    packages: {
      ...Object.fromEntries(bundle.packages.map((name) => [name, installed(view.root, name)?.version ?? ""])),
      ...(python.size > 0 && (await pythonVersions(view.root, python, config))),
    },
  };
}

async function pythonVersions(
  root: string,
  python: Build["python"],
  config: Config,
): Promise<Record<string, string>> {
  const { asRecorded, pythonPackages } = await import("../project/python-packages.js");
  return asRecorded(() => pythonPackages(root, python, config));
}
