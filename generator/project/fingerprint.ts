import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import {
  PlaypenError,
  reasonOf,
  VERSION,
  type Config,
  type Fingerprint,
} from "../../runtime/entries/basics.js";
import { pythonCommand } from "../../runtime/entries/data.js";
import type { Bundle } from "./bundle/bundle.js";

const NOT_SOURCE = /^(?:\..*|node_modules|__pycache__)$/;
const GENERATED = /^src\/(?:queues|processes|python\/playpen)$/;
const DATA = /^(?:input|output)$/;
const IMPORTS = /^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))/gm;
const PYTHON_VERSIONS = `import json, sys, importlib.metadata as m
owners = m.packages_distributions()
print(json.dumps({each: m.version(each) for name in sys.argv[1:] for each in owners.get(name, [])}))`;

type Part = [name: string, value: string];

/**
 * All that a worker must share with a run for their results to agree. It is taken afresh each time,
 * since packages and data files change without anything being generated.
 */
export function fingerprintOf(
  root: string,
  { code, packages }: Bundle,
  pythonFiles: Iterable<string>,
  config: Config,
): Fingerprint {
  const python = [...pythonFiles].filter((path) => !path.startsWith("src/python/playpen/"));
  return Object.fromEntries([
    ["the version of playpen-gen", VERSION],
    ...[...filesUnder(root, "src", GENERATED), ...python].map((path): Part => [path, hashOf(root, [path])]),
    ["the code that the nodes import", digest(code)],
    ...packages.map((name): Part => [`the package ${name}`, digest(packageVersions(root, name).join())]),
    ...(python.length > 0 ? pythonPackages(root, python, config) : []),
  ]);
}

/** The files under a folder, without the folders that `skipped` matches or a Python environment. */
function filesUnder(root: string, folder: string, skipped: RegExp): string[] {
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

/** The versions of a package and of all that it depends on. A linked one changes with no new version, so its files count. */
function packageVersions(from: string, name: string, seen = new Set<string>()): string[] {
  const found = (createRequire(join(from, "package.json")).resolve.paths(`${name}/`) ?? [])
    .map((folder) => join(folder, name))
    .find((folder) => existsSync(join(folder, "package.json")));
  if (found === undefined) return [`${name} is missing`];
  const folder = realpathSync(found);
  if (seen.has(folder)) return [];
  seen.add(folder);
  const { version, dependencies = {} } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as {
    version?: string;
    dependencies?: object;
  };
  const isLinked = !folder.split(sep).includes("node_modules");
  return [
    `${name}@${isLinked ? hashOf(folder, filesUnder(folder, "", DATA)) : version}`,
    ...Object.keys(dependencies).flatMap((each) => packageVersions(folder, each, seen)),
  ];
}

/** The versions of the installed packages that these files import. */
function pythonPackages(root: string, files: readonly string[], config: Config): Part[] {
  const modules = files
    .flatMap((path) => [...readFileSync(join(root, path), "utf8").matchAll(IMPORTS)])
    .flatMap(
      ([, from, names = ""]) => from ?? names.split(",").flatMap((name) => /\w+/.exec(name)?.[0] ?? []),
    );
  const command = pythonCommand(config);
  const { status, stdout, stderr, error } = spawnSync(command, ["-c", PYTHON_VERSIONS, ...new Set(modules)], {
    cwd: root,
    encoding: "utf8",
  });
  if (status !== 0)
    throw new PlaypenError(
      `cannot ask ${command} for its packages' versions: ${reasonOf(error ?? stderr.trim())}`,
    );
  return Object.entries(JSON.parse(stdout) as Record<string, string>).map(([name, version]) => [
    `the Python package ${name}`,
    version,
  ]);
}

/** Line ends do not count, since git changes them from one system to another. */
function hashOf(root: string, paths: readonly string[]): string {
  return digest(
    paths
      .map((path) => path + digest(readFileSync(join(root, path), "latin1").replaceAll("\r\n", "\n")))
      .join(),
  );
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 20);
}
