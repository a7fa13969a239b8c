// Builds random processes, runs them with tiny queues, and compares each with a plain in-memory model.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CONNECTORS, HOSTS } from "../../runtime/builtins.js";
import { Scheduler } from "../../runtime/engine/flow/scheduler.js";
import { execute } from "../../runtime/engine/run/execute.js";
import { DEFAULT_JOB } from "../../runtime/engine/run/job.js";
import { Run } from "../../runtime/engine/run/run.js";
import { node, numbers, Playpen, REPO, schema } from "../support/playpen.js";

const GRAPHS = 120;
const MOST_NODES = 7;

const pick = fc.nat(1000);
const plan = fc.record({
  rows: fc.integer({ min: 0, max: 60 }),
  bufferlen: fc.constantFrom(1, 2, 7),
  nodes: fc.array(
    fc.record({
      first: fc.array(pick, { maxLength: 2 }),
      side: fc.option(pick),
      sideUse: fc.constantFrom("init", "term", "one row", "never"),
      waitsFor: fc.option(pick),
      waitKind: fc.constantFrom("getsig", "getdyn", "in worker", "output"),
      copies: fc.integer({ min: 0, max: 3 }),
      isAsync: fc.boolean(),
      isRoundRobin: fc.boolean(),
      joinsPrevious: fc.boolean(),
    }),
    { minLength: 1, maxLength: MOST_NODES, size: "max" },
  ),
});

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The files of graph `g`, and the rows that the model expects in each queue. */
function build({ rows, nodes }: typeof plan extends fc.Arbitrary<infer Plan> ? Plan : never, g: number) {
  const files = { [`input/x${g}.csv`]: numbers(rows) };
  const statements = [`in x${g} -> q0`];
  const queues = [Array.from({ length: rows }, (_, at) => at + 1)];
  const facts: number[] = [];
  const isRead = new Set<number>();
  for (const [at, spec] of nodes.entries()) {
    const name = `g${g}n${at}`;
    // Fan-in: it writes to the newest queue, if no one has used that yet.
    const joins = spec.joinsPrevious && queues.length > 1 && !isRead.has(queues.length - 1);
    const output = joins ? queues.length - 1 : queues.push([]) - 1;
    const first = [...new Set(spec.first.map((each) => each % output))];
    const side = spec.side === null ? undefined : spec.side % output;
    const other = spec.waitsFor === null || at === 0 ? undefined : spec.waitsFor % at;
    const awaitedQueue = (spec.waitsFor ?? 0) % output;
    const wait = other === undefined ? "" : spec.waitKind;
    for (const queue of [...first, side, wait === "output" ? awaitedQueue : undefined])
      if (queue !== undefined) isRead.add(queue);

    const sideRows = side === undefined ? [] : queues[side];
    const fromSide = {
      init: sum(sideRows),
      term: sum(sideRows),
      "one row": Math.min(1, sideRows.length),
      never: 0,
    }[spec.sideUse];
    const offset = (spec.sideUse === "term" ? 0 : fromSide) + (wait === "getdyn" ? facts[other ?? 0] : 0);
    const input = first.flatMap((queue) => queues[queue]);
    const copies = input.length > 300 ? 1 : spec.copies;
    const made = first.length === 0 ? Array.from({ length: rows }, (_, n) => n) : input;
    queues[output].push(
      ...made.flatMap((n) => Array.from({ length: copies }, () => (n + offset) % 1000)),
      spec.sideUse === "term" ? fromSide : 0,
    );
    facts.push(sum(input));

    const post =
      `for (let copy = 0; copy < ${copies}; copy++) this.out.OUT.post({ n: (n + this.offset) % 1000 });`.replace(
        "OUT",
        spec.isRoundRobin ? `r${at}` : `q${output}`,
      );
    const readSide = (when: string, body: string) =>
      side !== undefined && spec.sideUse === when
        ? `for await (const row of this.in.q${side}) { ${body} }`
        : "";
    const pause = `${wait === "in worker" ? `await this.waitSignals("s${other}");` : ""} ${spec.isAsync ? "await new Promise(setImmediate);" : ""}`;
    const members = `offset = ${wait === "getdyn" ? `this.facts.get("f${other}")` : 0}; seen = 0; last = 0;
      async init() {
        ${readSide("init", "this.offset += row.n;")} ${readSide("one row", "this.offset += 1; break;")}
        for (let n = 0; n < ${first.length === 0 ? rows : 0}; n++) { ${post} ${spec.isAsync ? "await this.drain();" : ""} }
      }
      ${pause.trim() === "" ? "" : "async"} worker({ n }: Input) { ${pause} this.seen += n; ${post} }
      async term() { ${readSide("term", "this.last += row.n;")} Object.values(this.out)[0].post({ n: this.last }); this.facts.set("f${at}", this.seen); }`;
    Object.assign(files, node(name, members));
    const inputs = `${first.map((queue) => `q${queue}`).join(" ") || "null"}${side === undefined ? "" : `, q${side}`}`;
    const option =
      { getsig: `getsig=s${other}`, getdyn: `getdyn=f${other}`, output: `getsig=out_q${awaitedQueue}` }[
        wait
      ] ?? "";
    statements.push(
      `node ${name}(${inputs})(${spec.isRoundRobin ? `r${at}` : `q${output}`}) setsig=s${at} setdyn=f${at} ${option}`,
    );
    if (spec.isRoundRobin)
      statements.push(...["a", "b"].map((twin) => `node pass${at}${twin}${output}(r${at})(q${output})`));
  }
  files[`src/g${g}.strm`] = [...statements, ...queues.map((_, at) => `out q${at} -> q${at}`)].join("\n");
  return { files, queues };
}

const plans = fc.sample(plan, { seed: 11, numRuns: GRAPHS });
const graphs = plans.map(build);
const names = Array.from({ length: MOST_NODES + 1 }, (_, at) => [`q${at}`, `r${at} nofanout`]).flat();
const pen = new Playpen({
  ...schema(Object.fromEntries(names.map((name) => [name, "n:num"]))),
  ...Object.assign({}, ...graphs.map(({ files }) => files)),
});
pen.ok("queues");
pen.write({
  "all.ts": graphs.map((_, g) => `export { default as g${g} } from "./src/processes/g${g}.js";`).join("\n"),
});
buildSync({
  entryPoints: [pen.path("all.ts")],
  outfile: pen.path("all.mjs"),
  bundle: true,
  format: "esm",
  packages: "external",
});
// The nodes must extend the same `Node` as the engine that runs here.
const source = JSON.stringify(pathToFileURL(join(REPO, "runtime/process.ts")).href);
pen.write({ "all.mjs": pen.read("all.mjs").replaceAll('"playpen-gen/process"', source) });
const processes = await import(pathToFileURL(pen.path("all.mjs")).href);

test("random graphs end, with the rows that the model expects", async () => {
  const stuck = new Set();
  const unstick = Reflect.get(Scheduler.prototype, "unstick");
  Scheduler.prototype.unstick = function () {
    stuck.add(this);
    unstick.call(this);
  };
  for (const [g, { queues, files }] of graphs.entries()) {
    const [outputFolder, recordFolder] = [pen.path(`output/g${g}`), pen.path(`output/g${g}/_run`)];
    mkdirSync(recordFolder, { recursive: true });
    const job = { ...DEFAULT_JOB, bufferlen: plans[g].bufferlen };
    const run = new Run(
      {
        root: pen.root,
        outputFolder,
        recordFolder,
        scratchFolder: recordFolder,
        job,
        config: {},
      },
      CONNECTORS,
    );
    const { error } = await execute(
      run,
      HOSTS,
      async () => processes[`g${g}`],
      async () => {},
    );
    assert.is(error, undefined, files[`src/g${g}.strm`]);
    const sorted = (values: number[]) => values.toSorted((a, b) => a - b);
    const found = queues.map((_, at) =>
      sorted(pen.read(`output/g${g}/q${at}.csv`).split("\n").slice(1, -1).map(Number)),
    );
    assert.equal(found, queues.map(sorted), files[`src/g${g}.strm`]);
  }
  assert.ok(
    stuck.size > GRAPHS / 10 && stuck.size < GRAPHS,
    `in ${stuck.size} graphs a writer had to go on with no room`,
  );
});

test.run();
