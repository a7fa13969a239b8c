import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import protobuf from "protobufjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_TYPES, rowsOf, TYPES } from "../support/arbitraries.js";
import { assertHas, messageOf, Playpen, schema } from "../support/playpen.js";

const pool = Array.from({ length: 70 }, (_, at) => `f${at}:${TYPES[at % 7]}${at % 5 === 0 ? "!" : ""}`);
const tables = fc
  .sample(fc.shuffledSubarray(pool, { minLength: 1 }), { seed: 7, numRuns: 25 })
  .map((fields) => fields.join(" "));
const pen = new Playpen(
  schema({
    ...Object.fromEntries(tables.map((fields, at) => [`t${at}`, fields])),
    all: ALL_TYPES,
    twin: ALL_TYPES,
  }),
);
const queues = await pen.queues();
const { root } = protobuf.parse(pen.read("src/queues/queues.proto"));
const { AllQueue, TwinQueue } = queues;
const row = { k: 9007199254740993n, n: 1.5, i: null, c: "", b: false, d: "2025-03-01", t: null, a: [] };

const mapValues = (rows, change) =>
  rows.map((each) =>
    Object.fromEntries(
      Object.entries(each).flatMap(([name, value]) => (value === null ? [] : [[name, change(value)]])),
    ),
  );

for (const [at, fields] of tables.entries()) {
  test(`protobufjs reads and writes the bytes of random table ${at}`, () => {
    const queue = queues[`T${at}Queue`];
    const batch = root.lookupType(`T${at}Batch`);
    const property = fc.property(rowsOf(fields), (rows) => {
      const plain = mapValues(rows, (value) =>
        typeof value === "bigint" ? String(value) : Array.isArray(value) ? { values: value } : value,
      );
      const message = { rows: plain, schema: String(queue.table.id) };
      deepStrictEqual(
        batch.toObject(batch.decode(queue.marshal(rows)), { longs: String, arrays: true }),
        message,
      );
      deepStrictEqual(queue.unmarshal(batch.encode(batch.fromObject(message)).finish()), rows);
      deepStrictEqual(queue.unmarshal(queue.marshal(rows)), rows);
    });
    fc.assert(property, { seed: at, numRuns: 20 });
  });
}

test("the generated code of all these tables compiles under the strictest settings", () => {
  assert.is(
    pen.typeErrors("--noUnusedLocals", "--noUnusedParameters", "--noPropertyAccessFromIndexSignature"),
    "",
  );
  assert.not.match(Object.values(pen.tree("src/queues")).join(), /\bany\b/);
});

test("bytes cut at any point are refused", async () => {
  const bytes = AllQueue.marshal([row, row]);
  for (let end = 0; end < bytes.length; end++)
    assertHas(await messageOf(() => AllQueue.unmarshal(bytes.subarray(0, end))), /bytes are cut/);
});

test("another table's bytes are refused, even with the same fields", async () => {
  assertHas(await messageOf(() => TwinQueue.unmarshal(AllQueue.marshal([row]))), "another table's");
  assertHas(await messageOf(() => queues.T0Queue.unmarshal(AllQueue.marshal([row]))), "another table's");
});

test("fields may come in any order, twice, unpacked, or among unknown ones", () => {
  const writer = protobuf.Writer.create().uint32(0x0a).fork();
  writer.uint32(66).fork().uint32(9).double(1).ldelim().uint32(17).double(7).uint32(800).uint32(5);
  writer.uint32(9).sfixed64(3).uint32(17).double(8).uint32(66).fork().uint32(9).double(2).ldelim().ldelim();
  const bytes = Buffer.concat([writer.uint32(26).string("extra").finish(), AllQueue.marshal([row])]);
  deepStrictEqual(AllQueue.unmarshal(bytes), [
    { k: 3n, n: 8, i: null, c: null, b: null, d: null, t: null, a: [1, 2] },
    row,
  ]);
});

test("marshal refuses a value that does not fit, and names its row and field", async () => {
  const wrong = {
    k: null,
    n: "1",
    i: 2n ** 63n,
    c: 5,
    b: 1,
    d: "2025-02-30",
    t: "2025-03-01T00:00:00.0000001Z",
    a: [null],
  };
  for (const [name, value] of [...Object.entries(wrong), ["n", undefined]]) {
    assertHas(
      await messageOf(() => AllQueue.marshal([row, { ...row, [String(name)]: value }])),
      `row 2 of all: field "${name}"`,
    );
  }
  assertHas(await messageOf(() => AllQueue.marshal([{ ...row, c: "\ud800" }])), "surrogate");
});

test("unmarshal refuses a value that another writer let through", async () => {
  const batch = root.lookupType("AllBatch");
  const bytesOf = (rows) =>
    batch.encode(batch.fromObject({ rows, schema: String(AllQueue.table.id) })).finish();
  assertHas(
    await messageOf(() => AllQueue.unmarshal(bytesOf([{ k: 1 }, {}]))),
    'row 2: field "k" is required',
  );
  assertHas(
    await messageOf(() => AllQueue.unmarshal(bytesOf([{ k: 1, d: "soon" }]))),
    'field "d" must be a date',
  );
});

test("marshalled bytes do not change with later calls", () => {
  const bytes = AllQueue.marshal([row]);
  AllQueue.marshal([{ ...row, k: 1n }]);
  deepStrictEqual(AllQueue.unmarshal(bytes), [row]);
});

test.run();
