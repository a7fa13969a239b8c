// Runs each uvu test file in a process of its own, a few at a time: npm test -- csv flow
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";

const wanted = process.argv.slice(2);
const files = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".test.ts") && !file.startsWith(`cases${sep}`))
  .filter((file) => wanted.length === 0 || wanted.some((word) => file.includes(word)))
  // The tests of servers are the longest, and must not be left for last.
  .toSorted(
    (a, b) => Number(/stores|cluster/.test(b)) - Number(/stores|cluster/.test(a)) || (a < b ? -1 : 1),
  );
const totals = { passed: 0, failed: 0, skipped: 0 };

async function runFile(file: string) {
  const started = performance.now();
  const { failure, output } = await new Promise<{ failure: unknown; output: string }>((resolve) => {
    const options = { timeout: Number(process.env.PLAYPEN_TEST_SECONDS ?? 900) * 1000, maxBuffer: 1 << 28 };
    execFile(
      process.execPath,
      ["--import", "tsx", join(import.meta.dirname, file)],
      options,
      (error, stdout, stderr) =>
        resolve({ failure: error, output: stripVTControlCharacters(stdout + stderr) }),
    );
  });
  const figure = (name: string) => Number(new RegExp(`^ +${name}: +(\\d+)`, "m").exec(output)?.[1] ?? NaN);
  // A file that ends without uvu's summary has crashed, or left a promise unsettled.
  const failed = figure("Total") - figure("Passed") || (failure || Number.isNaN(figure("Total")) ? 1 : 0);
  totals.passed += figure("Passed") || 0;
  totals.skipped += figure("Skipped") || 0;
  totals.failed += failed;
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`${failed > 0 ? "FAIL" : "ok  "} ${file} (${figure("Passed") || 0} passed, ${seconds} s)`);
  for (const detail of failed > 0 ? [output] : new Set(output.match(/^skipped: .*/gm))) console.log(detail);
}

// Tests spend part of their time waiting, so there is one more than there are cores.
await Promise.all(
  Array.from({ length: availableParallelism() + 1 }, async () => {
    for (let file = files.shift(); file !== undefined; file = files.shift()) await runFile(file);
  }),
);
console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
if (totals.failed > 0 || totals.passed === 0) process.exitCode = 1;
