import { sha256, VERSION, type Config, type Fingerprint } from "../../runtime/entries/basics.js";
import type { Bundle } from "./bundle/bundle.js";
import { filesUnder, hashOfFiles, installed } from "./packages.js";
import { pythonPackages } from "./python-packages.js";
import { ownPython } from "./python-sources.js";

const GENERATED = /^src\/(?:queues|processes|python\/playpen)$/;

type Part = [name: string, value: string];

/**
 * All that a worker must share with a run for their results to agree. It is taken afresh each time,
 * since packages and data files change without anything being generated.
 */
export function fingerprintOf(
  root: string,
  { code, packages }: Bundle,
  python: ReadonlyMap<string, Buffer>,
  config: Config,
): Fingerprint {
  const pythonFiles = ownPython(python).map(([path]) => path);
  return Object.fromEntries([
    ["the version of playpen-gen", VERSION],
    ...[...filesUnder(root, "src", GENERATED), ...pythonFiles].map((path): Part => [
      path,
      hashOfFiles(root, [path]),
    ]),
    ["the code that the nodes import", digest(code)],
    ...packages.map((name): Part => [`the package ${name}`, digest(packageVersions(root, name).join())]),
    ...pythonPackages(root, python, config).map(([name, version]): Part => [
      `the Python package ${name}`,
      version,
    ]),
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

function digest(text: string): string {
  return sha256(text).slice(0, 20);
}
