// Each input here is far larger than the memory that the run is given, so only a refusal that comes
// before it has all been read can pass.
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, GEN, Playpen, schema } from "../support/playpen.js";
import { workbook } from "../support/workbook.js";

const MIB = 1024 * 1024;
const CAP_MB = 400;
const PEAK = `data:text/javascript,process.on("exit", () => console.log("peak", process.resourceUsage().maxRSS / 1024))`;

/** A gzip file of `start` and then 2 GiB of `filler`. */
function endless(start: string, filler: string) {
  const member = gzipSync(filler.repeat(MIB / filler.length));
  return Buffer.concat([gzipSync(start), ...Array.from({ length: 2048 }, () => member)]);
}

const INPUTS: Array<[string, () => Uint8Array | Promise<Uint8Array>, string]> = [
  ["x.csv.gz", () => endless("c\na\n", "x"), "x.csv.gz:3: the row is longer than the limit of 16 MiB"],
  ["x.csv.gz", () => endless('c\n"', "a\n"), "is a quote left open?"],
  ["x.csv.gz", () => endless("", "x"), "limit of 16 MiB"],
  ["x.csv.gz", () => endless(`c${",x".repeat(16_384)}\n`, "a\n"), "limit of 16,384 columns"],
  [
    "x.csv.gz",
    () => endless(`c\n${",x".repeat(16_384)}\n`, "a\n"),
    "x.csv.gz:2: the row has more than the limit of 16,384 columns",
  ],
  ["x.jsonl.gz", () => endless('{"c": "', "x"), "limit of 16 MiB"],
  ["x.json.gz", () => endless('[{"c": ', "["), "nested deeper than the limit of 200"],
  [
    "x.jsonl.gz",
    () => endless(`{${Array.from({ length: 16_385 }, (_, at) => `"k${at}":1`).join()}}\n`, "{} \n"),
    "limit of 16,384 columns",
  ],
  ["x.xlsx", () => workbook({ Data: Buffer.alloc(513 * MIB, " ") }), "more than the limit of 512 MiB"],
  ["x.xlsx", () => workbook({ Data: Buffer.alloc(200 * MIB, "x") }), "limit of 16 MiB"],
];

for (const [name, make, message] of INPUTS) {
  test(`refuses with ${message}, in under ${CAP_MB} MB`, async () => {
    const pen = new Playpen({
      ...schema({ a: "c:char" }),
      "src/p.strm": `in ${name} -> a on_error=reject\nout a -> y`,
      [name]: await make(),
    });
    // The shell keeps this process's own size out of the child's peak.
    const { status, stdout, stderr } = pen.exec("sh", [
      "-c",
      '"$@"; exit $?',
      "-",
      process.execPath,
      "--max-old-space-size=256",
      "--import",
      PEAK,
      GEN,
      "run",
      "p",
    ]);
    assertHas(stderr, message);
    assert.is(status, 1);
    assert.ok(Number(/peak (.*)\n$/.exec(stdout)?.[1]) < CAP_MB, stdout);
  });
}

test("a row just under the limit is read", async () => {
  const text = `c\n${"x".repeat(16 * MIB - 1)}\n`;
  const pen = new Playpen({
    ...schema({ a: "c:char" }),
    "src/p.strm": "in x -> a\nout a -> y",
    "x.csv": text,
  });
  await pen.runs();
  assert.ok(pen.read("output/p/y.csv") === text);
});

test.run();
