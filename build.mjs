// Compiles the code and the templates to dist/.
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, relative, sep } from "node:path";
import { parse } from "acorn";
import { full } from "acorn-walk";
import { build } from "esbuild";
import Handlebars from "handlebars";

const { dependencies, exports } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--emitDeclarationOnly"], {
  stdio: "inherit",
});

// Every run fills in a template for its report, and loading the compiler would take longer than that.
mkdirSync("dist/templates");
for (const file of readdirSync("templates")) {
  const source = readFileSync(`templates/${file}`, "utf8");
  const settings = { noEscape: !file.includes(".html"), strict: true, knownHelpersOnly: true };
  const code = /** @type {string} */ (Handlebars.precompile(source, settings));
  writeFileSync(
    `dist/templates/${file.replace(/hbs$/, "cjs")}`,
    `module.exports = require("handlebars/dist/handlebars.runtime.min.js").template(${code});\n`,
  );
}

// The code is joined into a few files that all entries share. Loading it module by module would add a tenth of a
// second to the start of every thread, and these packages as much again.
const joined = ["zod", "@duckdb/node-api", "commander", "acorn", "acorn-walk", "fastest-levenshtein"];
const external = Object.keys(dependencies).filter((name) => !joined.includes(name));

/** Turns a joined package's `require` of another into an import, so that no file needs Node's own `require`. */
const requireAsImport = {
  name: "require-as-import",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w@]/ }, ({ path, kind }) =>
      kind === "require-call" && (isBuiltin(path) || external.includes(path))
        ? { path, namespace: "required" }
        : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `import whole from "${path}"; module.exports = whole;`,
    }));
  },
};

const sourceOf = (built) => built.replace(/^\.\/dist\/(.*)\.js$/, "$1.ts");
const options = {
  entryPoints: [
    ...Object.values(exports)
      .flatMap((paths) => [paths.node ?? [], paths.default ?? []].flat())
      .map(sourceOf),
    "generator/cli/main.ts",
    "generator/api/child.ts",
    "generator/tools/diff/infer-thread.ts",
    "runtime/engine/pending.ts",
    "runtime/entries/run-thread.ts",
    "runtime/entries/pool-thread.ts",
  ],
  outdir: "dist",
  outbase: ".",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  external,
  write: false,
};

/**
 * esbuild makes a chunk for each set of lazy imports that share a module, and Node takes a millisecond to load a chunk.
 * This keeps modules together unless one of `roots` needs the one and not the other.
 */
function splitOnlyFor(roots, { inputs }) {
  const importsOf = (file) =>
    (inputs[file]?.imports ?? []).filter(({ kind }) => kind === "import-statement").map(({ path }) => path);
  const groups = new Map();
  for (const [at, root] of roots.entries()) {
    const reached = new Set([root]);
    for (const file of reached)
      for (const each of importsOf(file)) if (each.endsWith(".ts")) reached.add(each);
    for (const file of reached)
      if (!options.entryPoints.includes(file)) groups.set(file, `${groups.get(file) ?? "group:"}${at}`);
  }
  // Whatever needs a part of the core gets all of it, but for what only generated queues use.
  for (const [file, group] of groups)
    if (file.startsWith("runtime/core/") && group !== "group:0") groups.set(file, "group:core");
  const importing = (paths) => paths.map((path) => `import ${JSON.stringify(path)};`).join("");
  return {
    name: "split-only-for",
    setup(bundler) {
      bundler.onResolve({ filter: /^group:/ }, ({ path }) => ({ path, namespace: "group" }));
      bundler.onLoad({ filter: /./, namespace: "group" }, ({ path }) => ({
        contents: importing([...groups].filter(([, group]) => group === path).map(([file]) => `./${file}`)),
        resolveDir: ".",
      }));
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const file = relative(".", path).replaceAll(sep, "/");
        const needed = importsOf(file).flatMap((each) => groups.get(each) ?? []);
        const others = needed.filter((group) => group !== groups.get(file));
        return { contents: `${readFileSync(path, "utf8")}\n${importing(others)}`, loader: "ts" };
      });
    },
  };
}

/**
 * In a hot loop, V8 loads and checks anew each top-level `function`, `var`, import and export, since it might have been
 * assigned. This makes each a `const` of the file's own, which V8 takes as it is.
 */
function withConstants(code) {
  const tree = parse(code, { ecmaVersion: "latest", sourceType: "module" });
  const textOf = ({ start, end }) => code.slice(start, end);
  const namesIn = (node) =>
    (/^Identifier$|Pattern$/.test(node?.type) ? textOf(node).match(/[\w$]+/g) : null) ?? [];
  const assigned = new Set();
  full(tree, (node) => {
    if (/^(?:Assignment|Update)Expression$|^For(?:In|Of)Statement$/.test(node.type))
      for (const name of namesIn(node.left ?? node.argument)) assigned.add(name);
  });
  const isFixed = (id) => !namesIn(id).some((name) => assigned.has(name));
  // An arrow is shorter in a browser's bundle.
  const asArrow = (node) =>
    node.generator || /^[A-Z]/.test(node.id.name) || /\b(?:this|arguments)\b/.test(textOf(node))
      ? textOf(node)
      : `${node.async ? "async " : ""}${code.slice(node.id.end, node.body.start)}=> ${textOf(node.body)}`;
  const [hoisted, rest] = [[code.match(/^#!.*/)?.[0] ?? ""], []];
  for (const node of tree.body) {
    const list = (each) => node.specifiers.map(each).join(", ");
    const isNamed =
      node.specifiers?.length > 0 && node.specifiers.every((each) => each.imported ?? each.exported);
    if (node.type === "FunctionDeclaration" && isFixed(node.id))
      hoisted.push(`const ${node.id.name} = ${asArrow(node)};`);
    else if (node.kind === "var" && node.declarations.every(({ id, init }) => init && isFixed(id)))
      rest.push(textOf(node).replace("var", "const"));
    // esbuild has a file import every chunk that it leads to, and Node takes time over each import.
    else if (node.specifiers?.length === 0 && node.source?.value.startsWith(".")) continue;
    else if (isNamed && node.type === "ImportDeclaration" && node.source.value.startsWith("."))
      hoisted.push(
        `import { ${list(({ imported, local }) => `${imported.name} as ${local.name}$in`)} } from ${node.source.raw};`,
        `const ${list(({ local }) => `${local.name} = ${local.name}$in`)};`,
      );
    // To import a module of Node's is to load all that any of its exports needs.
    else if (isNamed && node.type === "ImportDeclaration" && isBuiltin(node.source.value))
      hoisted.push(
        `const { ${list(({ imported, local }) => `${imported.name}: ${local.name}`)} } = globalThis.process.getBuiltinModule(${node.source.raw});`,
      );
    else if (isNamed && node.type === "ExportNamedDeclaration")
      rest.push(
        `const ${list(({ exported, local }) => `${exported.name}$out = ${local.name}`)};`,
        `export { ${list(({ exported }) => `${exported.name}$out as ${exported.name}`)} };`,
      );
    else rest.push(textOf(node));
  }
  return `${[...hoisted, ...rest].join("\n").trim()}\n`;
}

const { metafile } = await build({ ...options, metafile: true, plugins: [requireAsImport] });
const roots = [
  "runtime/core/index.ts",
  "runtime/connectors/csv/standalone.ts",
  "generator/cli/main.ts",
  "generator/cli/run.ts",
  "generator/compiler/generate.ts",
  "runtime/entries/run-thread.ts",
  "runtime/entries/pool-thread.ts",
];
const plugins = [requireAsImport, splitOnlyFor(roots, metafile)];
for (const { path, text } of (await build({ ...options, plugins })).outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, withConstants(text));
}
chmodSync("dist/generator/cli/main.js", 0o755);
for (const name of joined) {
  const licence = readdirSync(`node_modules/${name}`).find((file) => file.startsWith("LICENSE"));
  copyFileSync(`node_modules/${name}/${licence}`, `dist/chunks/LICENSE.${basename(name)}`);
}
