import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";

const IMPORTS = `import assert from "node:assert/strict";
  import { test } from "node:test";
  import { runNode } from "playpen-gen/testing";
  import One from "./nodes/one/oneU.js";`;

function withTests(body: string) {
  return new Playpen({
    ...schema({
      a: "id:int! day:date",
      old: "id:int!",
      rates: "rate:num!",
      b: "id:int! day:date loss:num",
      unused: "id:int!",
    }),
    "src/p.strm": `in x -> a\nin x -> old\nin x -> rates\nnode first()() setdyn=factor setsig=go
      node one(a old, rates)(b, unused) getdyn=factor setdyn=total\nout b -> y\nout unused -> z`,
    ...node("first", ""),
    ...node(
      "one",
      `private rate = 0;
      private total = 0;
      override async init() {
        await this.waitSignals("go");
        for await (const { rate } of this.in.rates) this.rate += rate;
      }
      override worker(input: Input) {
        if (input.id < 0n) throw new Error("negative");
        const loss = this.rate * Number(this.facts.get("factor")) * Number(this.param("var.stress", "1"));
        this.total += loss;
        this.out.b.post({ loss });
      }
      override term() {
        this.log("hour", new Date(0).getHours());
        this.facts.set("total", this.total);
      }`,
    ),
    "src/one.test.ts": `${IMPORTS}\n${body}`,
  });
}

test("npm test runs the scaffold's test with no install step, and fails at the test's line when the node is wrong", () => {
  const pen = new Playpen();
  pen.ok("new", ".");
  const passed = pen.exec("npm", ["test"]);
  assert.is(passed.status, 0, passed.stderr);
  assertHas(passed.stdout, "pass 1");
  const stub = "src/nodes/score/scoreU.ts";
  const failed = pen.write({ [stub]: pen.read(stub).replace("0.8", "0.9") }).exec("npm", ["test"]);
  assert.is(failed.status, 1);
  assertHas(failed.stdout, /test[/\\]score\.test\.ts:18/);
  pen.fails("has no test with nothing in its path", "test", "nothing");
});

test("runNode gives a node its inputs, facts, signals and parameters, and returns what it posted, set and logged", () => {
  const pen = withTests(`
    const facts = { factor: 2 };
    test("rows", async () => {
      const result = await runNode(One, { a: [{ id: 1n, day: "2025-03-31" }, { id: 2n }], old: [{ id: 3n }], rates: [{ rate: 0.25 }] }, { facts, var: { stress: "3" } });
      assert.deepEqual(result, { b: [1n, 2n, 3n].map((id) => ({ id, day: id === 1n ? "2025-03-31" : null, loss: 1.5 })), unused: [] });
      assert.deepEqual([result.$facts.total, result.$log], [4.5, ["hour 0"]]);
    });
    test("more rows than a queue holds", async () => {
      const a = Array.from({ length: 50_000 }, (_, at) => ({ id: BigInt(at) }));
      assert.deepEqual((await runNode(One, { a }, { facts })).b.map(({ id }) => id), a.map(({ id }) => id));
    });
    test("mistakes", async () => {
      await assert.rejects(runNode(One, { a: [{ id: 1n }, { id: -1n }] }, { facts }), /node one failed on row 2 of a: negative\\n.*oneU\\.ts:10/);
      await assert.rejects(runNode(One), /one waits for the fact factor/);
      // @ts-expect-error
      await assert.rejects(runNode(One, { rate: [] }, { facts }), /no input "rate"; did you mean "rates"/);
      // @ts-expect-error
      await assert.rejects(runNode(One, { a: [{ id: 1n, dya: null }] }, { facts }), /row 1 of a: it has no field "dya"/);
      // @ts-expect-error
      await assert.rejects(runNode(One, { a: [{ id: 1 }] }, { facts }), /row 1 of a: field "id" must be a bigint/);
      // @ts-expect-error
      await assert.rejects(runNode(One, { a: [{}] }, { facts }), /field "id" is required/);
      // @ts-expect-error
      assert.equal((await runNode(One, {}, { facts })).c, undefined);
      // @ts-expect-error
      assert.equal((await runNode(One, {}, { facts })).b[0]?.rate, undefined);
    });`);
  pen.env = { TZ: "Asia/Tokyo" };
  const { status, stdout } = pen.gen("test");
  assert.is(status, 0, stdout);
  assertHas(stdout, "pass 3");
  assert.is(pen.typeErrors(), "");
  // Any other runner will do as well.
  const direct = pen.exec(process.execPath, ["--import", import.meta.resolve("tsx"), "src/one.test.ts"]);
  assert.is(direct.status, 0, direct.stdout);
});

test.run();
