import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  PlaypenError,
  reasonOf,
  sha256,
  VERSION,
  type Config,
  type Fingerprint,
} from "../../runtime/entries/basics.js";
import { pythonCommand } from "../../runtime/entries/data.js";
import type { Bundle } from "./bundle/bundle.js";
import { filesUnder, hashOfFiles, installed } from "./packages.js";

const GENERATED = /^src\/(?:queues|processes|python\/playpen)$/;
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
    ...[...filesUnder(root, "src", GENERATED), ...python].map((path): Part => [
      path,
      hashOfFiles(root, [path]),
    ]),
    ["the code that the nodes import", digest(code)],
    ...packages.map((name): Part => [`the package ${name}`, digest(packageVersions(root, name).join())]),
    ...(python.length > 0 ? pythonPackages(root, python, config) : []),
  ]);
}

/** The versions of a package and of all that it depends on. */
function packageVersions(from: string, name: string, seen = new Set<string>()): string[] {
  const found = installed(from, name);
  if (found === undefined) return [`${name} is missing`];
  if (seen.size === seen.add(found.folder).size) return [];
  return [
    `${name}@${found.version}`,
    ...found.dependencies.flatMap((each) => packageVersions(found.folder, each, seen)),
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

function digest(text: string): string {
  return sha256(text).slice(0, 20);
}
