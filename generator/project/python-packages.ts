import { spawnSync } from "node:child_process";
import { attempt, PlaypenError, reasonOf, type Config } from "../../runtime/entries/basics.js";
import { pythonCommand } from "../../runtime/entries/data.js";
import { ownPython } from "./python-sources.js";

const IMPORTS = /^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))/gm;

// A user's json.py must not stand in for Python's own. Python 3.9 has no `packages_distributions`.
const VERSIONS = `import sys
sys.path = list(filter(None, sys.path))
import importlib.metadata, json
def modules(package):
    listed = package.read_text("top_level.txt") or package.read_text("RECORD") or ""
    return {line.split("/")[0].split(".")[0] for line in listed.splitlines()}
installed = importlib.metadata.distributions(path=["src/python", *sys.path, "."])
found = [each for each in installed if not sys.argv[1:] or modules(each).intersection(sys.argv[1:])]
print(json.dumps({each.metadata["Name"]: each.version for each in reversed(found)}, sort_keys=True))`;

/** The name and version of each installed package that a playpen's Python imports. */
export function pythonPackages(
  root: string,
  python: ReadonlyMap<string, Buffer>,
  config: Config,
): Array<[name: string, version: string]> {
  const modules = ownPython(python)
    .flatMap(([, source]) => [...source.toString().matchAll(IMPORTS)])
    .flatMap(
      ([, from, names = ""]) => from ?? names.split(",").flatMap((name) => /\w+/.exec(name)?.[0] ?? []),
    );
  return modules.length === 0 ? [] : installedPython(root, config, modules);
}

/** The packages that give some modules, or else all. Of two copies, the first on the path counts. */
export function installedPython(
  root: string,
  config: Config,
  modules: readonly string[] = [],
): Array<[name: string, version: string]> {
  const command = pythonCommand(config);
  const { status, stdout, stderr, error } = spawnSync(command, ["-B", "-c", VERSIONS, ...new Set(modules)], {
    cwd: root,
    encoding: "utf8",
  });
  if (status !== 0)
    throw new PlaypenError(
      `cannot ask ${command} for its packages' versions: ${reasonOf(error ?? stderr.trim())}`,
    );
  return Object.entries(JSON.parse(stdout) as Record<string, string>);
}

const MARK = " (Python)";

/** Python's packages under the names that a record has for them, beside npm's. Nothing if Python cannot be asked. */
export function asRecorded(ask: () => Array<[string, string]>): Record<string, string> {
  return Object.fromEntries((attempt(ask) ?? []).map(([name, version]) => [name + MARK, version]));
}

/** Whether a package in a record is Python's. */
export function isPythonPackage(name: string): boolean {
  return name.endsWith(MARK);
}
