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
import { basename } from "node:path";
import { build } from "esbuild";
import Handlebars from "handlebars";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
chmodSync("dist/generator/cli/main.js", 0o755);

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

// The code that a run's threads load is joined into a few files. Loading it module by module would add a
// tenth of a second to every thread's start, and each of these packages as much again.
const joined = ["zod", "@duckdb/node-api"];
await build({
  entryPoints: [
    "index.js",
    "testing.js",
    "steps/pending.js",
    "run/thread.js",
    "parallel/instance-thread.js",
  ].map((path) => `dist/runtime/${path}`),
  entryNames: "[name]",
  outdir: "dist/threads",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  external: Object.keys(dependencies).filter((name) => !joined.includes(name)),
  banner: {
    js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
  },
});
for (const name of joined)
  copyFileSync(`node_modules/${name}/LICENSE`, `dist/threads/LICENSE.${basename(name)}`);
