// Files and nodes of other shapes than the tape's, from CSV to CSV. BENCH_JOBS picks some.
import { fileURLToPath } from "node:url";
import { node, Playpen, schema } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { race, report, timeGen, timeNode } from "./measure.js";
import { assertSameRows, baselinePeer, duckPeer } from "./peers.js";
import { TAPE_FIELDS, TAPE_ROWS, tapeRow } from "./tape-rows.js";

interface Shape {
  title: string;
  /** Its share of the tape's rows. */
  share?: number;
  /** It must have `balance`. */
  fields?: string;
  row?: (index: number, next: () => number) => object;
  worker?: string;
  nodes?: number;
}

const named = (length: number, type: (at: number) => string) =>
  Array.from({ length }, (_, at) => `f${at}:${type(at)}`).join(" ");
const cells = (length: number, cell: (at: number) => unknown) =>
  Object.fromEntries(Array.from({ length }, (_, at) => [`f${at}`, cell(at)]));
const money = (next: () => number) => (next() * 1e5).toFixed(2);
const POST = "this.out.OUT.post({ loss: row.balance! / 8 });";

const SHAPES: Record<string, Shape> = {
  columns: {
    title: "200 columns",
    share: 0.1,
    fields: `balance:num ${named(199, (at) => ["num", "int", "char", "date"][at % 4])}`,
    row: (_, next) => ({
      balance: money(next),
      ...cells(
        199,
        (at) => [money(next), Math.floor(next() * 999), `c${at}`, `2024-03-${10 + (at % 19)}`][at % 4],
      ),
    }),
  },
  text: {
    title: "Texts of 2 KB",
    share: 0.06,
    fields: "balance:num note:char",
    row: (index, next) => ({
      balance: money(next),
      note: `"${`Called, no answer ${index}. `.repeat(80)}Café"`,
    }),
  },
  missing: {
    title: "40 columns, mostly missing",
    fields: `balance:num ${named(39, (at) => (at % 2 ? "num" : "char"))}`,
    row: (_, next) => ({
      balance: money(next),
      ...cells(39, (at) => (next() < 0.9 ? "" : at % 2 ? 2.5 : `code${at}`)),
    }),
  },
  arrays: {
    title: "Arrays of 30 numbers",
    share: 0.3,
    fields: "balance:num flows:array",
    row: (_, next) => ({
      balance: money(next),
      flows: `"[${Array.from({ length: 30 }, () => Number(money(next))).join()}]"`,
    }),
  },
  quoted: {
    title: "CRLF, with every cell quoted",
    row(index, next) {
      const entries = Object.entries(tapeRow(index, next)).map(([name, cell]) => [
        name,
        String(cell).startsWith('"') ? cell : `"${cell}"`,
      ]);
      entries[entries.length - 1][1] += "\r";
      return Object.fromEntries(entries);
    },
  },
  digits: {
    title: "Eight numbers of 17 digits",
    fields: `balance:num ${named(7, () => "num")}`,
    row: (_, next) => ({ balance: next() * 1000, ...cells(7, () => next() / 3) }),
  },
  european: {
    title: "Day-first dates and thousands marks",
    fields: "balance:num opened:date closed:date fee:num",
    row: (index, next) => ({
      balance: money(next),
      opened: `${10 + (index % 19)}/0${1 + (index % 9)}/20${10 + (index % 13)}`,
      closed: `${10 + (index % 17)}/11/2024`,
      fee: `"${1 + (index % 900)},${100 + (index % 899)}.25"`,
    }),
  },
  reading: {
    title: "A node that reads every field",
    worker: `worker(row: Input) { if (Object.values(row).length > 1) ${POST} }`,
  },
  async: { title: "An async node", worker: `async worker(row: Input) { await undefined; ${POST} }` },
  chain: { title: "A chain of ten nodes", nodes: 10 },
};

const wanted = process.env.BENCH_JOBS?.split(",");

function playpenOf({
  share = 1,
  fields = TAPE_FIELDS,
  row = tapeRow,
  worker = `worker(row: Input) { ${POST} }`,
  nodes = 1,
}: Shape) {
  const steps = Array.from({ length: nodes }, (_, at) => at + 1);
  const pen = new Playpen({
    ...schema({ q0: fields, ...Object.fromEntries(steps.map((at) => [`q${at}`, `${fields} loss:num`])) }),
    ...Object.assign({}, ...steps.map((at) => node(`n${at}`, `override ${worker.replace("OUT", `q${at}`)}`))),
    "src/p.strm": [
      "in x -> q0",
      ...steps.map((at) => `node n${at}(q${at - 1})(q${at}) threads=2`),
      `out q${nodes} -> y`,
    ].join("\n"),
  });
  writeRows(pen.path("input/x.csv"), TAPE_ROWS * share, row);
  return pen;
}

for (const [name, shape] of Object.entries(SHAPES)) {
  if (wanted?.includes(name) === false) continue;
  const pen = playpenOf(shape);
  const casts = {
    arrays: "replace (flows::double[] as flows)",
    european: "replace (replace(fee, ',', '')::double as fee)",
  };
  const source = name === "quoted" ? "read_csv('input/x.csv', strict_mode = false)" : "'input/x.csv'";
  const results = await race({
    playpen: () => timeGen(["run", "p"], pen.root),
    "DuckDB in pure SQL": duckPeer(
      `copy (select * ${casts[name] ?? ""}, balance / 8 as loss from ${source}) to 'peer.csv'`,
      pen,
    ),
    ...baselinePeer(pen, (gen) => [gen, "run", "p"]),
  });
  await assertSameRows(pen.path("output/p/y.csv"), pen.path("peer.csv"));
  report(`${shape.title} (${TAPE_ROWS * (shape.share ?? 1)} rows)`, results);
}

if (wanted?.includes("classes") ?? true) {
  const pen = playpenOf({ title: "" })
    .withStubs()
    .write({
      "copy.ts": `import { Q0Queue } from "./src/queues/index.js";
      await Q0Queue.writeCsv("y.csv", Q0Queue.readCsv("input/x.csv"));`,
      "bundle.cjs": `require(${JSON.stringify(fileURLToPath(import.meta.resolve("esbuild")))}).buildSync({ entryPoints: ["copy.ts"], outfile: "copy.mjs", bundle: true, format: "esm", packages: "external" }); import("./copy.mjs");`,
    });
  const results = await race({
    playpen: () => timeNode(["bundle.cjs"], pen.root),
    "DuckDB in pure SQL": duckPeer("copy (from 'input/x.csv') to 'peer.csv'", pen),
    ...baselinePeer(pen, () => ["bundle.cjs"]),
  });
  await assertSameRows(pen.path("y.csv"), pen.path("peer.csv"));
  report(`readCsv into writeCsv, in a program of its own (${TAPE_ROWS} rows)`, results);
}
