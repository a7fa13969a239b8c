// Runs the benchmarks, or those that are named: npm run bench -- csv marshal
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";

const ALL = [
  "tape",
  "csv",
  "threads",
  "shapes",
  "readers",
  "rules",
  "month-end",
  "audit",
  "start",
  "scale",
  "marshal",
  "generate",
  "editor",
  "python",
  "spill",
  "forms",
  "memory",
  "bursts",
  "postgres",
  "load",
  "cluster",
];

console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : ALL) {
  const { status } = spawnSync(process.execPath, ["--import", "tsx", `${import.meta.dirname}/${name}.ts`], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
