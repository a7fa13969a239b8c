// Random schemas, graphs, formats and thread counts, each beside a model that takes one row at a time.
import { gunzipSync, gzipSync } from "node:zlib";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { TYPES, VALUES, type Type } from "../support/arbitraries.js";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";

const CASES = Number(process.env.MODEL_CASES ?? 24);
const ENDINGS = ["csv", "csv.gz", "jsonl", "jsonl.gz"] as const;

type Row = Record<string, unknown>;
type Field = { name: string; type: Type };

const ending = fc.constantFrom(...ENDINGS);
const floor = fc.option(fc.nat(40), { freq: 2 });
const plan = fc.record({
  types: fc.array(fc.constantFrom(...TYPES), { minLength: 1, maxLength: 7 }),
  rows: fc.oneof(fc.nat(50), fc.integer({ min: 2000, max: 7000 })),
  source: fc.constantFrom(...ENDINGS, "parquet"),
  badEvery: fc.constantFrom(Infinity, 7, 1999),
  floor,
  ending,
  /** The one step, if any, that stops at a bad row. The others reject it. */
  strict: fc.nat(4),
  bufferlen: fc.constantFrom(3, 1000),
  nodes: fc.array(
    fc.record({
      parent: fc.nat(1),
      threads: fc.constantFrom("", "threads=1", "threads=2", "threads=2", "threads=3"),
      floor,
      ending,
      drops: fc.nat(9),
      copies: fc.constantFrom([1], [1], [0, 1], [2, 0, 1, 3]),
      changes: fc.nat(9),
      throwsEvery: fc.constantFrom(Infinity, 11, 2003),
      seesAll: fc.boolean(),
      isAsync: fc.boolean(),
    }),
    { minLength: 1, maxLength: 4 },
  ),
});
type Plan = typeof plan extends fc.Arbitrary<infer Value> ? Value : never;

const numText = (value: unknown) => (Object.is(value, -0) ? "-0" : String(value));
const jsonNum = (value: unknown) => (Number.isFinite(value) ? numText(value) : `"${numText(value)}"`);

function spelt(type: Type, value: unknown, number: typeof numText) {
  if (type === "array") return `[${(value as number[]).map(number).join(",")}]`;
  if (type === "datetime") return String(value).replace(/\.000000Z|000Z/, "Z");
  return type === "num" ? number(value) : String(value);
}

function textOf(fields: Field[], rows: Row[], format: string) {
  const csv = ({ name, type }: Field, row: Row) => {
    const text = row[name] === null ? undefined : spelt(type, row[name], numText);
    return text !== undefined && /^$|^[ \t\ufeff]|[ \t]$|[",\r\n]/.test(text)
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  };
  const json = ({ name, type }: Field, row: Row) => {
    const text = row[name] === null ? "null" : spelt(type, row[name], jsonNum);
    return `"${name}":${row[name] !== null && /char|date/.test(type) ? JSON.stringify(text) : text}`;
  };
  const lines = format.startsWith("jsonl")
    ? rows.map((row) => `{${fields.map((field) => json(field, row)).join(",")}}`)
    : [fields.map(({ name }) => name), ...rows.map((row) => fields.map((field) => csv(field, row)))].map(
        (cells) => cells.join(","),
      );
  return lines.map((line) => `${line}\n`).join("");
}

/** The files of case `g`, and what the model expects of it. */
function build({ types, source, nodes, strict, ...input }: Plan, g: number) {
  const fields: Field[] = [
    { name: "k", type: "num" },
    ...types.map((type, at) => ({ name: `${type}_${at}`, type })),
    { name: "z", type: "num" },
  ];
  const samples = fields.map(({ type }, at) =>
    fc.sample(fc.option<unknown>(VALUES[type]), { seed: g * 10 + at, numRuns: 23 + at }),
  );
  const isBad = (k: number) => source !== "parquet" && k % input.badEvery === 0;
  const given = Array.from({ length: input.rows }, (_, at): Row => ({
    ...Object.fromEntries(
      fields.map(({ name }, index) => [name, samples[index][at % samples[index].length]]),
    ),
    k: at + 1,
    z: isBad(at + 1) ? "oops" : 0.5,
  }));
  const format = source === "parquet" ? "csv" : source;
  const text = textOf(fields, given, format);
  const files: Record<string, string | Uint8Array> = {
    [`input/x${g}.${format}`]: format.endsWith("gz") ? gzipSync(text) : text,
  };
  if (source === "parquet") files[`src/make${g}.strm`] = `in x${g}.csv -> g${g}q0\nout g${g}q0 -> x.parquet`;

  const options = (step: number, least: number | null) =>
    `${step === strict ? "" : "on_error=reject"} ${least === null ? "" : `where="k > ${least}"`}`;
  const passes = (least: number | null) => (row: Row) => Number(row.k) > (least ?? 0);
  const path = source === "parquet" ? `output/make${g}/x.parquet` : `x${g}.${source}`;
  const statements = [`in ${path} -> g${g}q0 ${options(0, input.floor)}`];
  const good = given.filter(({ z }) => z !== "oops");
  const queues = [{ fields, rows: good.filter(passes(input.floor)), ending: input.ending }];
  const bad = given.filter(({ z }) => z === "oops").map(({ k }) => k);
  const steps = [
    {
      name: `in_g${g}q0`,
      rowsIn: given.length,
      rowsOut: queues[0].rows.length,
      filtered: good.length - queues[0].rows.length,
      bad,
    },
  ];
  let error = strict === 0 && bad.length > 0 ? /"z": expected a number, got "oops"/ : undefined;

  for (const [at, spec] of nodes.entries()) {
    const [name, from] = [`g${g}n${at}`, Math.max(0, at - spec.parent)];
    const kept = queues[from].fields.filter((_, index) => index === 0 || index !== spec.drops);
    const changed = kept[spec.changes + 1]?.name;
    // The node and the model share this function, which knows nothing of batches.
    const worker = `${spec.seesAll ? "Object.keys(row);" : ""}
      for (let copy = 0; copy < [${spec.copies.join()}][row.k % ${spec.copies.length}]; copy++)
        post(${changed ? `row.k % 3 === 0 ? { ${changed}: null } : row.k % 3 === 1 ? { ${changed}: row.${changed} } : ` : ""}{ x${at}: row.k / 7 + copy });
      if (row.k % ${spec.throwsEvery} === 0) throw new Error("no " + row.k);`;
    const members = `${spec.isAsync ? "async" : ""} worker(row) { ${spec.isAsync ? "await null;" : ""} const { post } = this.out.g${g}q${at + 1}; ${worker} }`;
    Object.assign(files, node(name, members));
    statements.push(
      `node ${name}(g${g}q${from})(g${g}q${at + 1}) ${spec.threads} ${options(at + 1, spec.floor)}`,
    );

    // oxlint-disable-next-line typescript/no-implied-eval -- the text is written just above
    const work = new Function("row", "post", worker);
    const step = { name, rowsIn: queues[from].rows.length, rowsOut: 0, filtered: 0, bad: [] as unknown[] };
    const rows: Row[] = [];
    for (const [index, row] of queues[from].rows.entries()) {
      const posts: Row[] = [];
      try {
        if (passes(spec.floor)(row))
          work(row, (changes: Row) => posts.push({ ...row, [`x${at}`]: null, ...changes }));
        else step.filtered++;
        rows.push(...posts);
      } catch {
        step.bad.push(row.k);
        const place = `row ${(index + 1).toLocaleString("en-US")} of g${g}q${from}`;
        if (strict === at + 1)
          error ??= new RegExp(`node ${name} failed on ${place}\\b.*no ${String(row.k)}\\b`);
      }
    }
    steps.push({ ...step, rowsOut: rows.length });
    queues.push({ fields: [...kept, { name: `x${at}`, type: "num" }], rows, ending: spec.ending });
  }
  statements.push(...queues.map((queue, at) => `out g${g}q${at} -> q${at}.${queue.ending}`));
  files[`src/g${g}.strm`] = statements.join("\n");
  files[`input/g${g}.json`] = JSON.stringify({ system: { bufferlen: input.bufferlen } });
  const tables = queues.map((queue, at) => [
    `g${g}q${at}`,
    queue.fields.map(({ name, type }) => `${name}:${type}`).join(" "),
  ]);
  return { files, tables, queues, steps, error, story: statements.join("\n") };
}

const cases = fc.sample(plan, { seed: 14, numRuns: CASES, unbiased: true }).map(build);
const pen = new Playpen({
  ...schema(Object.fromEntries(cases.flatMap(({ tables }) => tables))),
  ...Object.assign({}, ...cases.map(({ files }) => files)),
});

test("a run gives the model's bytes, counts, rejects and error", async () => {
  for (const [g, { queues, steps, error, story }] of cases.entries()) {
    if (pen.has(`src/make${g}.strm`)) await pen.run(`make${g}`);
    const record = await pen.run(`g${g}`, { options: pen.path(`input/g${g}.json`) });
    if (error !== undefined) {
      assertHas(record.error ?? story, error);
      assert.equal(record.outputs, [], story);
      continue;
    }
    assert.is(record.error, undefined, `${record.error}\n${story}`);
    for (const [at, { fields, rows, ending: format }] of queues.entries()) {
      const bytes = readFileSync(pen.path(`output/g${g}/q${at}.${format}`));
      const text = String(format.endsWith("gz") ? gunzipSync(bytes) : bytes);
      assert.ok(text === textOf(fields, rows, format), `q${at} differs in\n${story}`);
    }
    for (const { name, bad, ...counts } of steps) {
      const { rowsIn, rowsOut, filtered, rejected } = record.nodes[name];
      assert.equal(
        { rowsIn, rowsOut, filtered, rejected },
        { ...counts, rejected: bad.length },
        `${name} in\n${story}`,
      );
      const keys = pen.rejects(name, `g${g}`).map(({ row }) => row.k ?? Number(/\d+/.exec(row)?.[0]));
      assert.equal(keys, bad, `${name} in\n${story}`);
    }
  }
  const failing = cases.filter(({ error }) => error !== undefined).length;
  assert.ok(failing > 1 && failing < CASES / 2, `${failing} cases fail`);
});

test.run();
