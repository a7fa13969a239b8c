// Jobs whose memory could follow the size of a burst, a cell or a row. Each is run at one size and at ten times that.
import { strictEqual } from "node:assert";
import { numbers, Playpen, schema } from "../support/playpen.js";
import { untypedNode } from "./loans.js";
import { timeGen, type Sample } from "./measure.js";
import { duckPeer } from "./peers.js";

const pen = new Playpen({
  ...schema({ a: "n:num", b: "n:num c:char" }),
  "input/many.csv": numbers(200_000),
  "input/one.csv": numbers(1),
  "src/late.strm": "in many -> a\nnode late(a)(b) threads=2\nout b -> y",
  "src/burst.strm":
    "in one -> a\nnode burst(a)(b) threads=${var.threads ?? 1} on_error=${var.errors}\nout b -> y",
  "src/snake.strm": "in one -> a\nnode snake(a)(b) lang=python on_error=reject\nout b -> y",
  "src/cells.strm": 'node fill()(b)\nout b -> y db=duckdb(file="o.duckdb") create mode=replace',
  "src/rows.strm": "node fill()(b)\nout b -> y.parquet",
  ...untypedNode(
    "late",
    `size = Number(this.param("var.size"));
    worker({ n }) { for (let at = 0; n > 200_000 - this.size && at < 10_000; at++) this.out.b.post({ c: "x" }); }`,
  ),
  ...untypedNode(
    "burst",
    'worker() { for (let at = Number(this.param("var.size")); at > 0; at--) this.out.b.post({ c: "x" }); }',
  ),
  ...untypedNode(
    "fill",
    `async init() {
      for (let n = Number(this.param("var.size")); n > 0; n--) {
        this.out.b.post({ n, c: randomBytes(Number(this.param("var.bytes")) / 2).toString("hex") });
        await this.drain();
      }
    }`,
    'import { randomBytes } from "node:crypto";',
  ),
  "src/python/snakeU.py":
    "class User:\n    def worker(self, t, input):\n        for _ in range(int(self.param('var.size'))):\n            self.B.Post()\n",
});

const figure = ({ seconds, megabytes }: Sample) =>
  `${seconds.toFixed(1)} s ${megabytes?.toFixed(0)} MB`.padStart(16);

console.log("\nSeconds and peak MB at one size, and at ten times that");
for (const [title, name, size, rowsEach, ...vars] of [
  ["threads=2, the last 300 rows post 10,000 each", "late", 300, 10_000],
  ["One row posts a million, with threads=2", "burst", 1e6, 1, "threads=2", "errors=stop"],
  ["One row posts a million, with on_error=reject", "burst", 1e6, 1, "errors=reject"],
  ["The same in Python, without Python's own memory", "snake", 1e6, 1],
  ["30,000 rows of 2 KB to Parquet", "rows", 30_000, 1, "bytes=2000"],
  ["20 cells of 1 MB to DuckDB", "cells", 20, 1, "bytes=1000000"],
] as const) {
  const figures = [size, size * 10].map((each) => {
    const sample = timeGen(
      ["run", name, "--no-check", ...[`size=${each}`, ...vars].flatMap((pair) => ["--var", pair])],
      pen.root,
    );
    strictEqual(pen.record(name).queues.b, each * rowsEach);
    return figure(sample);
  });
  console.log(`  ${title.padEnd(50)}${figures.join("")}`);
}

const cells = [20, 200].map((rows) =>
  figure(
    duckPeer(
      `attach 'cells${rows}.duckdb' as peer; create table peer.t as select repeat(md5(range::varchar), 31250) from range(${rows})`,
      pen,
    )(),
  ),
);
console.log(`  ${"DuckDB's own table of such cells".padEnd(50)}${cells.join("")}`);

const loads = [1600, 16_000].map((width) => {
  const line = (cell: (at: number) => string | number) =>
    Array.from({ length: width }, (_, at) => cell(at)).join(",");
  const rows = Array.from({ length: 100 }, (_, row) => line((at) => (at % 2 ? row * at : `t${row}`)));
  pen.write({ [`w${width}.csv`]: [line((at) => `c${at}`), ...rows].join("\n") });
  return [
    timeGen(["load", `w${width}.csv`, "--file", `w${width}.duckdb`], pen.root),
    duckPeer(`attach 'peer${width}.duckdb' as peer; create table peer.t as from 'w${width}.csv'`, pen)(),
  ].map(figure);
});
for (const [at, title] of ["gen load, 100 rows of 1,600 columns", "DuckDB's read_csv of the same"].entries())
  console.log(`  ${title.padEnd(50)}${loads.map((pair) => pair[at]).join("")}`);
