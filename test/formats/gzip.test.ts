import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, messageOf, numbers, Playpen, schema } from "../support/playpen.js";
import { readBytes } from "../support/read.js";

const pen = new Playpen(schema({ a: "n:num" }));
const { AQueue } = await pen.queues();
const read = async (parts: Uint8Array[], size: number) =>
  (await readBytes(AQueue, Buffer.concat(parts), {}, size, "x.csv.gz")).rows;
const [first, second] = [gzipSync("n\n1\n2"), gzipSync("0\n3\n")];

test("several members, and zero padding, read as one file at any chunk size", async () => {
  for (const size of [1, 5, first.length, 1000])
    deepStrictEqual(await read([first, gzipSync(""), second, Buffer.alloc(9)], size), [
      { n: 1 },
      { n: 20 },
      { n: 3 },
    ]);
});

test("a file cut inside any member is an error", async () => {
  const whole = Buffer.concat([first, second]);
  for (let end = 0; end < whole.length; end++) {
    if (end !== first.length)
      assertHas(
        await messageOf(() => read([whole.subarray(0, end)], 7)),
        "x.csv.gz: the gzip data is cut off or damaged",
      );
  }
});

test("bytes after the end, or text that was never gzipped, are errors", async () => {
  for (const parts of [
    [first, Buffer.from("4\n")],
    [first, Buffer.alloc(3), second],
    [Buffer.from("n\n1\n")],
  ]) {
    for (const size of [1, 1000]) assertHas(await messageOf(() => read(parts, size)), "cut off or damaged");
  }
});

test("text of any length is written as one member, also where it ends with a part", async () => {
  const { BQueue } = await new Playpen(schema({ b: "c:char" })).queues();
  for (const size of [0, 2 ** 18 - 1, 2 ** 18, 2 ** 18 + 1, 9 * 2 ** 18]) {
    const c = numbers(400_000)
      .replaceAll("\n", "-")
      .slice(0, Math.max(0, size - 3));
    await BQueue.writeCsv(pen.path("long.csv.gz"), size === 0 ? [] : [{ c }]);
    const [bytes, text] = [readFileSync(pen.path("long.csv.gz")), size === 0 ? "c\n" : `c\n${c}\n`];
    assert.ok(gunzipSync(bytes).toString() === text, `${size} bytes`);
    assert.is(bytes.readUInt32LE(bytes.length - 4), text.length);
  }
});

test("a bare name finds .csv.gz, and compress adds .gz", async () => {
  await pen
    .write({
      "input/x.csv.gz": gzipSync(numbers(3)),
      "src/p.strm": "in x -> a\nout a -> y compress\nout a -> z.jsonl compress=true",
    })
    .runs();
  const unzipped = (name: string) => gunzipSync(readFileSync(pen.path(`output/p/${name}`))).toString();
  assert.equal([unzipped("y.csv.gz"), unzipped("z.jsonl.gz")], [numbers(3), '{"n":1}\n{"n":2}\n{"n":3}\n']);
});

test.run();
