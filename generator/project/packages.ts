import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { sha256 } from "../../runtime/entries/basics.js";

const NOT_SOURCE = /^(?:\..*|node_modules|__pycache__)$/;
const DATA = /^(?:input|output)$/;

/** An npm package. A linked one changes with no new version, so its `version` is a hash of its files. */
export interface Installed {
  readonly folder: string;
  readonly version: string;
  readonly dependencies: readonly string[];
}

/** The package that code in a folder would import under a name, if there is one. */
export function installed(from: string, name: string): Installed | undefined {
  const found = (createRequire(join(from, "package.json")).resolve.paths(`${name}/`) ?? [])
    .map((folder) => join(folder, name))
    .find((folder) => existsSync(join(folder, "package.json")));
  if (found === undefined) return undefined;
  const folder = realpathSync(found);
  const { version = "", dependencies = {} } = JSON.parse(
    readFileSync(join(folder, "package.json"), "utf8"),
  ) as {
    version?: string;
    dependencies?: object;
  };
  const isLinked = !folder.split(sep).includes("node_modules");
  return {
    folder,
    version: isLinked ? hashOfFiles(folder, filesUnder(folder, "", DATA)) : version,
    dependencies: Object.keys(dependencies),
  };
}

/** The files under a folder, without the folders that `skipped` matches or a Python environment. */
export function filesUnder(root: string, folder: string, skipped: RegExp): string[] {
  if (skipped.test(folder) || existsSync(join(root, folder, "pyvenv.cfg"))) return [];
  return readdirSync(join(root, folder))
    .filter((name) => !NOT_SOURCE.test(name))
    .toSorted()
    .map((name) => (folder === "" ? name : `${folder}/${name}`))
    .flatMap((path) => {
      const stat = statSync(join(root, path), { throwIfNoEntry: false });
      return stat?.isDirectory() ? filesUnder(root, path, skipped) : stat?.isFile() ? [path] : [];
    });
}

/** A short hash of some files. Line ends do not count, since git changes them from one system to another. */
export function hashOfFiles(root: string, paths: readonly string[]): string {
  const hashes = paths.map(
    (path) => path + sha256(readFileSync(join(root, path), "latin1").replaceAll("\r\n", "\n")),
  );
  return sha256(hashes.join()).slice(0, 20);
}
