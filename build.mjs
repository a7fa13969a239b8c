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
import { basename } from "node:path";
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
  const options = { noEscape: !file.includes(".html"), strict: true, knownHelpersOnly: true };
  const code = /** @type {string} */ (Handlebars.precompile(source, options));
  writeFileSync(
    `dist/templates/${file.replace(/hbs$/, "cjs")}`,
    `module.exports = require("handlebars/runtime.js").template(${code});\n`,
  );
}

// The code is joined into a few files that all entries share. Loading it module by module would add a tenth of a
// second to the start of every thread, and each of these packages as much again.
const joined = ["zod", "@duckdb/node-api"];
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
await build({
  entryPoints: [
    ...Object.values(exports)
      .flatMap((paths) => [paths.node ?? [], paths.default ?? []].flat())
      .map(sourceOf),
    "generator/cli/main.ts",
    "generator/api/child.ts",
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
  plugins: [requireAsImport],
});
chmodSync("dist/generator/cli/main.js", 0o755);
for (const name of joined)
  copyFileSync(`node_modules/${name}/LICENSE`, `dist/chunks/LICENSE.${basename(name)}`);
