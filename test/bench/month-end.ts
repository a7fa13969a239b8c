// Groups, many files and data frames. BENCH_JOBS picks some of groups, extremes, files and frames.
import { node, Playpen, schema } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { assertSameFile, race, report, timeGen } from "./measure.js";
import { assertSameRows, duckPeer, PYTHON, pythonPeer } from "./peers.js";
import { TAPE_FIELDS, TAPE_ROWS, tapeRow } from "./tape-rows.js";

const wants = (job: string) => process.env.BENCH_JOBS?.split(",").includes(job) ?? true;
const PAYMENT = "loan:char! month:num! amount:num!";
const ROWS = 5 * TAPE_ROWS;
const pen = new Playpen({
  ...schema({
    payments: PAYMENT,
    balances: `${PAYMENT} owed:num`,
    tape: TAPE_FIELDS,
    scored: `${TAPE_FIELDS} loss:num interest:num`,
  }),
  ...node(
    "running",
    "override group(rows: Input[]) { let owed = 0; for (const row of rows) this.out.balances.post({ owed: (owed += row.amount) }, row); }",
  ),
  "src/sorted.strm":
    "in payments -> payments\nnode running(payments)(balances) by=loan sorted threads=2\nout balances -> y",
  "src/unsorted.strm":
    "in payments -> payments\nnode running(payments)(balances) by=loan threads=2\nout balances -> y",
  "src/many.strm": "in parts/*.csv -> tape\nout tape -> y",
  "src/one.strm": "in tape -> tape\nout tape -> y",
  "src/frames.strm": "in tape -> tape\nnode snake(tape)(scored) lang=python batch threads=2\nout scored -> y",
  "src/python/snakeU.py": `class User:
    def batch(self, rows):
        balance, pd, lgd, rate = (rows[name].to_numpy() for name in ("balance", "pd", "lgd", "rate"))
        self.Scored.PostColumns(loss=balance * pd * lgd, interest=balance * rate / 12)
`,
  "config.yaml": `python: ${JSON.stringify(PYTHON)}`,
});
const ours = (name: string) => () => timeGen(["run", name], pen.root);
const payments = (rows: number, place: (row: number) => number[]) =>
  writeRows(pen.path("input/payments.csv"), rows, (row, next) => {
    const [loan, month] = place(row);
    return { loan: `L${String(loan).padStart(8, "0")}`, month, amount: Math.round(next() * 1e6) / 100 };
  });

const LOANS = ROWS / 25;
const WINDOW =
  "copy (select *, sum(amount) over (partition by loan order by month rows unbounded preceding) as owed from 'input/payments.csv') to 'peer.csv'";
for (const name of wants("groups") ? ["sorted", "unsorted"] : []) {
  payments(ROWS, (row) =>
    name === "sorted" ? [Math.floor(row / 25), row % 25] : [(row * 7919) % LOANS, Math.floor(row / LOANS)],
  );
  const results = await race({ playpen: ours(name), "DuckDB's window query": duckPeer(WINDOW, pen) });
  await assertSameRows(pen.path(`output/${name}/y.csv`), pen.path("peer.csv"));
  report(`A running balance for each loan, over ${ROWS} ${name} rows`, results);
}

for (const [rows, size] of wants("extremes")
  ? [
      [TAPE_ROWS, TAPE_ROWS],
      [10 * TAPE_ROWS, 1],
    ]
  : []) {
  payments(rows, (row) => [Math.floor(row / size), row]);
  const results = await race({ sorted: ours("sorted"), unsorted: ours("unsorted") });
  assertSameFile(pen.path("output/sorted/y.csv"), pen.path("output/unsorted/y.csv"));
  report(`${rows} rows in groups of ${size}`, results);
}

if (wants("files") || wants("frames")) writeRows(pen.path("input/tape.csv"), TAPE_ROWS, tapeRow);

if (wants("files")) {
  const [header, ...lines] = pen.read("input/tape.csv").split(/(?<=\n)/);
  for (const size of [TAPE_ROWS / 1000, TAPE_ROWS / 10_000]) {
    const part = (at: number) => header + lines.slice(at * size, (at + 1) * size).join("");
    for (let at = 0; at < 1000; at++) pen.write({ [`input/parts/${1000 + at}.csv`]: part(at) });
    pen.write({
      "input/whole.csv": header + lines.slice(0, 1000 * size).join(""),
      "src/one.strm": "in whole -> tape\nout tape -> y",
    });
    const results = await race({ "1,000 files": ours("many"), "one file": ours("one") });
    assertSameFile(pen.path("output/many/y.csv"), pen.path("output/one/y.csv"));
    report(`${1000 * size} rows of the tape, from CSV to CSV`, results);
  }
}

const POLARS = `import polars as pl
balance = pl.col('balance')
pl.scan_csv('input/tape.csv', try_parse_dates=True).with_columns(loss=balance * pl.col('pd') * pl.col('lgd'), interest=balance * pl.col('rate') / 12).sink_csv('peer.csv')`;
const polars = wants("frames") ? pythonPeer("polars", POLARS, pen) : {};
if ("polars" in polars) {
  const results = await race({ "a numpy batch node": ours("frames"), ...polars });
  await assertSameRows(pen.path("output/frames/y.csv"), pen.path("peer.csv"));
  report(`${TAPE_ROWS} rows of the tape -> node -> CSV`, results);
}
