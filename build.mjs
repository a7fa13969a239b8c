// Compiles to dist/, and joins the code that a run's threads load into a few files in dist/threads/.
// Loading it module by module, zod's among them, would add a tenth of a second to every thread's start.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
chmodSync("dist/generator/cli/main.js", 0o755);

await build({
  entryPoints: ["index.js", "run/thread.js", "parallel/instance-thread.js"].map(
    (path) => `dist/runtime/${path}`,
  ),
  entryNames: "[name]",
  outdir: "dist/threads",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  external: Object.keys(dependencies).filter((name) => name !== "zod"),
});
copyFileSync("node_modules/zod/LICENSE", "dist/threads/LICENSE.zod");
