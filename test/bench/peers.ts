import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { duck } from "../support/duckdb.js";
import { Playpen } from "../support/playpen.js";
import { timeNode, timeProgram, type Sample } from "./measure.js";

export const PYTHON = process.env.BENCH_PYTHON ?? "python3";
const PEAK = "open(3, 'w').write(open('/proc/self/status').read())";

/** A contender that runs SQL in a DuckDB process of its own, on two threads. */
export function duckPeer(sql: string, pen: Playpen, file?: string) {
  return () => timeNode([`${import.meta.dirname}/peers/duckdb.mjs`, sql, file ?? ":memory:"], pen.root);
}

/** A contender that runs Python code, under the name of the library that it needs, if that is installed. */
export function pythonPeer(library: string, code: string, pen: Playpen): Record<string, () => Sample> {
  if (spawnSync(PYTHON, ["-c", `import ${library}`]).status === 0)
    return { [library]: () => timeProgram(PYTHON, ["-c", `${code}\n${PEAK}`], pen.root) };
  console.log(`skipped ${library}: set BENCH_PYTHON to a Python that has it`);
  return {};
}

/** A contender that is the `gen` in BENCH_BASELINE, such as an earlier release's, in a copy of the playpen. */
export function baselinePeer(pen: Playpen, command: (gen: string) => string[]): Record<string, () => Sample> {
  const gen = process.env.BENCH_BASELINE;
  if (gen === undefined) return {};
  const copy = new Playpen();
  cpSync(pen.root, copy.root, {
    recursive: true,
    filter: (path) =>
      !/node_modules|output|\.playpen|src.(?:queues|processes|python.playpen|nodes.(\w+).\1\.ts)/.test(path),
  });
  timeNode([gen, "queues"], copy.root);
  return { "the baseline": () => timeNode(command(gen), copy.root) };
}

/** Checks that two files hold the same rows, however they spell them. Sums in another order may differ in their last digits. */
export async function assertSameRows(a: string, b: string) {
  const digest = async (path: string) => {
    const columns = (await duck(`describe from '${path}'`)) as string[][];
    const [[key]] = columns;
    const values = columns.map(([name, type]) => {
      if (type === "DOUBLE") return `sum("${name}" * (hash("${key}") % 1000))::float`;
      const spelt =
        type === "VARCHAR" ? `coalesce(try_cast("${name}" as double[])::varchar, "${name}")` : `"${name}"`;
      return `sum(hash(${type.startsWith("TIMESTAMP") ? `epoch_us("${name}")` : spelt}, "${key}"))`;
    });
    return [columns.map(([name]) => name), await duck(`select count(*), ${values.join()} from '${path}'`)];
  };
  deepStrictEqual(await digest(a), await digest(b));
}
