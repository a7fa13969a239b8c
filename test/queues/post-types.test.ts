import { test } from "uvu";
import * as assert from "uvu/assert";
import { node, Playpen, schema } from "../support/playpen.js";

Playpen.checksTypes = true;

const FILES = {
  ...schema({
    loans: "id:char! amount:num",
    rates: "rate:num",
    loose: "id:char! ecl:num day:date curve:array count:int constructor:char",
    strict: "id:char! loss:num! ecl:num",
  }),
  "src/p.strm":
    "in l -> loans\nin r -> rates\nnode score(loans, rates)(loose, strict)\nout loose -> a\nout strict -> b",
};

const RIGHT = [
  "this.out.loose.post();",
  "this.out.loose.post({});",
  "this.out.loose.post({ ecl: null, day: '2025-03-31', curve: [1, 2], count: 1n });",
  "this.out.loose.post({ constructor: 'k1' });",
  "const r = { ecl: 1 }; this.out.loose.post(r); this.out.loose.post({ ...r, id: 'x' });",
  "this.out.loose.post(input.amount === null ? { ecl: 1 } : { count: 2n });",
  "this.out.loose.post({ ...(input.amount !== null && { ecl: input.amount }) });",
  "const r: Partial<StrictRow> & { loss: number } = { loss: 1 }; this.out.strict.post(r);",
  "this.out.strict.post({ loss: 1 });",
  "for await (const row of this.in.rates) this.log(row.rate);",
];

const WRONG = [
  "this.out.loose.post({ elc: 1 });",
  "const r = { elc: 1 }; this.out.loose.post(r);",
  "const r = { ecl: 1, elc: 1 }; this.out.loose.post(r);",
  "const r = { ecl: 1, elc: 1 }; this.out.loose.post({ ...r });",
  "this.out.loose.post({ ...input });",
  "this.out.loose.post(input.amount === null ? { ecl: 1 } : { ecl: 1, elc: 2 });",
  "this.out.loose.post({ ecl: '1' });",
  "this.out.loose.post({ ecl: undefined });",
  "this.out.loose.post({ count: 1 });",
  "this.out.loose.post({ day: 'tomorrow' });",
  "this.out.loose.post({ day: new Date() });",
  "this.out.loose.post({ curve: ['1'] });",
  "this.out.loose.post({ constructor: 5 });",
  "this.out.loose.post({ id: null });",
  "this.out.loose.post(5);",
  "this.out.strict.post();",
  "this.out.strict.post({ ecl: 1 });",
  "this.out.strict.post({ loss: input.amount });",
  "this.out.nowhere.post();",
  "input.amount = 1;",
  "this.in.loans;",
  "this.signal('undeclared');",
  "this.facts.set('undeclared', 1);",
];

test("each misuse of post fails to compile, and no right use does", () => {
  const methods = [...RIGHT, ...WRONG].map((line, at) => `async m${at}(input: Input) { ${line} }`);
  const pen = new Playpen({
    ...FILES,
    ...node("score", methods.join("\n"), 'import type { StrictRow } from "../../queues/index.js";'),
  });
  pen.ok("queues");
  const errors = pen.typeErrors();
  const lines = new Set([...errors.matchAll(/scoreU\.ts\((\d+),/g)].map(([, line]) => Number(line) - 3));
  assert.equal(
    [...RIGHT, ...WRONG].filter((_, at) => lines.has(at)),
    WRONG,
    errors,
  );
});

test("a new stub compiles, and one that cannot forward lists the fields to fill in", async () => {
  const pen = new Playpen({ ...FILES, "input/l.csv": "id,amount\na,1\n", "input/r.csv": "rate\n1\n" });
  pen.write({ "src/q.strm": "node source()(strict)\nnode map(strict)(null)\nnode error(null)()" });
  await pen.withStubs().runFails(/fill in the fields of .*strict: loss/);
  await pen.runFails(
    "sourceU.ts: error: this stub has not been edited; fill in the fields of strict: id",
    "q",
  );
  assert.is(pen.typeErrors(), "");
});

test.run();
