// The direction of imports. Types and dynamic imports count too.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";

const REPO = join(import.meta.dirname, "..");

/** What each folder may import besides itself. Each connector and each host is a folder of its own. */
const ALLOWED: Record<string, string[]> = {
  "runtime/core": [],
  "runtime/batch": ["runtime/core"],
  "runtime/connect": ["runtime/core", "runtime/batch"],
  "runtime/connectors/*": ["runtime/core", "runtime/batch", "runtime/connect"],
  "runtime/connectors/parquet": ["runtime/connectors/duckdb"],
  "runtime/engine": ["runtime/core", "runtime/batch", "runtime/connect"],
  "runtime/hosts/*": ["runtime/core", "runtime/batch", "runtime/connect", "runtime/engine"],
  "runtime/hosts/sql": ["runtime/connectors/duckdb"],
  "runtime/hosts/nats": ["runtime/hosts/threads"],
  "generator/compiler": ["runtime/entries"],
  "generator/project": ["runtime/entries", "generator/compiler"],
  "generator/tools": ["runtime/entries", "generator/compiler", "generator/project"],
  "generator/api": ["runtime/entries", "generator/compiler", "generator/project", "generator/tools"],
  "generator/lsp": ["runtime/entries", "generator/compiler", "generator/project", "generator/tools"],
  "generator/cli": [
    "generator/lsp",
    "runtime/entries",
    "generator/compiler",
    "generator/project",
    "generator/tools",
    "generator/api",
  ],
  generator: ["runtime/entries", "generator/compiler", "generator/api"],
};

const sources = new Map(
  ["runtime", "generator"]
    .flatMap((top) =>
      readdirSync(join(REPO, top), { recursive: true, encoding: "utf8" }).map(
        (path) => `${top}/${path.replaceAll("\\", "/")}`,
      ),
    )
    .filter((path) => path.endsWith(".ts"))
    .map((path) => [path, readFileSync(join(REPO, path), "utf8")]),
);

function specifiersOf(path: string) {
  return [
    ...(sources.get(path) ?? "").matchAll(
      /^(?:import|export|\})[^;"`]*(?:from |^import )"([^"]+)";|\bimport\("([^"]+)"\)/gm,
    ),
  ].map((match) => match[1] ?? match[2]);
}

function importsOf(path: string) {
  return specifiersOf(path)
    .filter((name) => name.startsWith("."))
    .map((name) => posix.join(posix.dirname(path), name).replace(/\.js$/, ".ts"));
}

function layerOf(path: string) {
  return /^runtime\/(?:connectors|hosts)\/[^/]+|^[^/]+\/[^/]+(?=\/)|^[^/]+/.exec(path)?.[0] ?? "";
}

test("each layer imports only those below it", () => {
  const wrong = [...sources.keys()].flatMap((path) => {
    const layer = layerOf(path);
    // The runtime's entry files join its layers, and nothing in those imports them.
    const isEntry = layer === "runtime" || layer === "runtime/entries";
    const allowed = [layer, ...(ALLOWED[layer] ?? []), ...(ALLOWED[layer.replace(/[^/]+$/, "*")] ?? [])];
    return importsOf(path)
      .filter(
        (target) =>
          !sources.has(target) ||
          !(isEntry ? target.startsWith("runtime/") : allowed.includes(layerOf(target))),
      )
      .map((target) => `${path} -> ${target}`);
  });
  assert.is(wrong.join("\n"), "");
  assert.ok(importsOf("runtime/builtins.ts").includes("runtime/hosts/nats/remote.ts"));
});

test("there is no import cycle", () => {
  const [done, cycles] = [new Set<string>(), [] as string[]];
  const visit = (path: string, way: string[]) => {
    if (way.includes(path)) cycles.push([...way.slice(way.indexOf(path)), path].join(" -> "));
    if (done.has(path)) return;
    done.add(path);
    for (const target of importsOf(path)) visit(target, [...way, path]);
  };
  for (const path of sources.keys()) visit(path, []);
  assert.is(cycles.join("\n"), "");
});

test("the core uses no package and nothing of Node's, and the runtime none of the generator's packages", () => {
  for (const [path, text] of sources) {
    const packages = specifiersOf(path).filter((name) => !name.startsWith("."));
    if (layerOf(path) === "runtime/core")
      assert.equal([packages, /\b(?:Buffer|process)\b[.;,)]/.exec(text)?.[0]], [[], undefined], path);
    if (path.startsWith("runtime/"))
      assert.not.ok(
        packages.some((name) => /^(?:handlebars|ts-morph|esbuild)/.test(name)),
        path,
      );
  }
});

test.run();
