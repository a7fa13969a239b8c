// What every format and every store must do. Each is put through it by way of `out` and `in` statements.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_TYPES } from "./arbitraries.js";
import { node, Playpen, schema } from "./playpen.js";

const EDGES: Record<string, string[]> = {
  n: [
    "0",
    "-0",
    "0.1",
    "-1.5",
    "1e-7",
    "123456789.12345679",
    "1.7976931348623157e+308",
    "5e-324",
    "NaN",
    "Infinity",
    "-Infinity",
  ],
  i: ["0", "-1", "999999999999999", "9007199254740993", "9223372036854775807", "-9223372036854775808"],
  c: [
    '""',
    "00731",
    "NA",
    "=1+1",
    "Łódź 😀 東京",
    '" a "',
    '"a,b;""c"" \'d\'"',
    '"x\r\ny\tz\\N\\"',
    "_x000D_ <&>",
    '"\ufeffbom"',
    "long".repeat(2000),
    "\u0001",
  ],
  b: ["true", "false"],
  d: ["2024-02-29", "1969-12-31", "1900-03-01", "9999-12-31", "0001-01-01"],
  t: [
    "2025-03-30T02:30:00Z",
    "2025-03-30T00:00:00Z",
    "1969-12-31T23:59:59.999Z",
    "9999-12-31T23:59:59.999999Z",
    "0001-01-01T00:00:00.000001Z",
  ],
  m: ["0.00", "-0.01", "0.10", "1234567890123.45", "9999999999999999.99", "-9999999999999999.99"],
  w: [
    "0.0000000001",
    "-1.5000000000",
    `${"9".repeat(28)}.${"9".repeat(10)}`,
    `-${"9".repeat(28)}.${"9".repeat(10)}`,
    "1844674407.3709551616",
  ],
  s: ["0.999", "-0.001"],
  a: ["[]", "[1]", '"[0.1,NaN,-Infinity,-0]"'],
};

const DECIMALS = "m:decimal(18,2) w:decimal(38,10) s:decimal(3,3)";
const HEADER = "k,n,i,c,b,d,t,m,w,s,a\n";

/** Rows that each hold one edge value, with all else missing. */
function edgeRows(picks: (field: string, value: string) => boolean) {
  const names = Object.keys(EDGES);
  const rows = names.flatMap((field) =>
    EDGES[field]
      .filter((value) => picks(field, value))
      .map((value) => names.map((name) => (name === field ? value : ""))),
  );
  return rows.map((cells, at) => `${at + 1},${cells.join(",")}\n`);
}

export interface Subject {
  /** What follows the arrow of `out`, for a new target of this name, with any options. */
  target(name: string): string;
  /** What precedes the arrow of `in` for the same, and the options. */
  source(name: string): [string, string?];
  /** Edge values that it cannot hold, and must refuse with this message. */
  refuses?: { picks(field: string, value: string): boolean; message: RegExp };
  /** So many rows fill more than one of the parts that it is written in. */
  many?: number;
  /** Fields that it has no type for. */
  lacks?: string[];
  /** Changes that reading back makes, and that its docs state. */
  readsBack?(csv: string): string;
  prepare?(pen: Playpen): void | Promise<void>;
  test?: typeof test.skip;
}

export function contract(title: string, subject: Subject) {
  const { refuses, lacks = [], many = 20_000, test: check = test } = subject;
  const fields = `${ALL_TYPES} ${DECIMALS}`
    .split(" ")
    .filter((field) => !lacks.includes(field[0]))
    .join(" ");
  const held = edgeRows((field, value) => !lacks.includes(field) && !refuses?.picks(field, value));

  async function playpen(name: string, rows: string[]) {
    const [source, options = ""] = subject.source(name);
    const pen = new Playpen({
      ...schema({ a: fields, b: fields }),
      "input/x.csv": HEADER + rows.join(""),
      "src/write.strm": `in x -> a\nout a -> ${subject.target(name)}\nout a -> plain.csv`,
      "src/read.strm": `in ${source} -> a ${options}\nsql from a into b order by k;\nout b -> plain.csv`,
      "src/fail.strm": `in x -> a\nnode half(a)(b)\nout b -> ${subject.target(name)}`,
      ...node(
        "half",
        "seen = 0; worker() { if (++this.seen === 7000) throw new Error('half-way'); this.out.b.post(); }",
      ),
    });
    await subject.prepare?.(pen);
    return pen;
  }

  async function roundTrip(name: string, rows: string[]) {
    const pen = await playpen(name, rows);
    await pen.runs("write");
    await pen.runs("read");
    const written = pen.read("output/write/plain.csv");
    assert.fixture(pen.read("output/read/plain.csv"), subject.readsBack?.(written) ?? written);
    assert.is(pen.record("read").nodes.in_a.rowsOut, rows.length);
    return pen;
  }

  check(
    `${title}: every type's edge values and missing values come back, also after a run that fails half-way`,
    async () => {
      const pen = await roundTrip("edges", [...held, "999,,,,,,,,,,\n"]);
      const before = pen.read("output/read/plain.csv");
      pen.write({ "input/x.csv": HEADER + "1,1,1,a,true,,,,,,\n".repeat(8000) });
      await pen.runFails("half-way", "fail", { name: "write" });
      await pen.runs("read");
      assert.fixture(pen.read("output/read/plain.csv"), before);
      assert.equal(
        Object.keys(pen.tree("output/write/_run")).filter((path) => !path.startsWith("history")),
        ["report.html", "run.json"],
      );
    },
  );

  check(`${title}: an empty table comes back`, async () => {
    await roundTrip("empty", []);
  });

  check(`${title}: many rows come back`, async () => {
    await roundTrip(
      "many",
      Array.from({ length: many }, (_, at) => `${at},${at / 8},,row number ${at},,2025-01-31,,${at}.25,,,\n`),
    );
  });

  if (refuses === undefined) return;
  check(`${title}: what it cannot hold is refused, with its row and field`, async () => {
    const pen = await playpen("refused", []);
    for (const row of edgeRows((field, value) => refuses.picks(field, value)))
      await pen.write({ "input/x.csv": HEADER + row }).runFails(refuses.message, "write");
  });
}
