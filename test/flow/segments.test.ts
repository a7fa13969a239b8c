import { availableParallelism } from "node:os";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { planSegments } from "../../runtime/engine/planner.js";
import type { Process } from "../../runtime/engine/process.js";
import { testIf } from "../support/needs.js";
import { assertHas, Playpen, schema } from "../support/playpen.js";

/** The segments of steps that are written as `name inputs>outputs threads`. A name that starts with `in` or `out` is one. */
function segments(...lines: string[]) {
  const steps = lines.map((line) => {
    const [name, flow, threads] = line.split(" ");
    const [input, outputs] = flow.split(">").map((queues) => (queues ? queues.split("") : undefined));
    return { name, kind: /^(?:in|out)/.exec(name)?.[0] ?? "node", input, outputs, options: { threads } };
  });
  const process = { steps, queues: "abcd".split("").map((name) => ({ name })) } as unknown as Process;
  return planSegments(process, ({ options }) => ({ instances: Number(options?.threads) }))
    .map((segment) => `${segment.steps.map(({ name }) => name).join(" ")}>${segment.exits.join("")}`)
    .join(", ");
}

test("steps share a segment where each batch can be worked on by itself", () => {
  assert.is(segments("in >a", "x a>b 2", "y b>c 2", "out1 b>", "out2 c>"), "in x y out1 out2>");
  assert.is(segments("in >a", "x a>b", "out b>"), "in>a, x>b, out>");
  assert.is(segments("in >a", "x a>b 2", "y b>c 3", "out c>"), "in x>b, y out>");
  assert.is(segments("in1 >a", "in2 >b", "x ab>c 2", "out c>", "y c>"), "in1>a, in2>b, x out>c, y>");
});

const TEXT = "x".repeat(200);
const LINES = {
  csv: (n: number | string) => `${n},"${TEXT}\n"\n`,
  jsonl: (n: number | string) => `{"n":${JSON.stringify(n)},"c":"${TEXT}\\n"}\n`,
};

for (const [format, line] of Object.entries(LINES)) {
  testIf(availableParallelism() > 1, "it needs two cores")(
    `with no threads=, a large ${format} input is decoded on several threads, and a small one on none`,
    async () => {
      const pen = new Playpen({
        ...schema({ a: "n:num c:char" }),
        "src/p.strm": `in x.${format} -> a\nout a -> y`,
      });
      const hook = join(import.meta.dirname, "../support/thread-tasks.cjs");
      pen.env = { NODE_OPTIONS: `--require ${JSON.stringify(hook)}`, TASKS: pen.path("tasks") };
      const run = async (rows: number, last = "") => {
        const text = Array.from({ length: rows }, (_, n) => line(n)).join("");
        pen.write({ tasks: "", [`input/x.${format}`]: (format === "csv" ? "n,c\n" : "") + text + last });
        return { ...(await pen.run()), threads: new Set(pen.read("tasks").match(/\d+/g)).size };
      };
      const small = await run(5000);
      assert.equal([small.error, small.threads], [undefined, 0]);
      const clean = await run(100_000);
      const rows = Array.from({ length: 100_000 }, (_, n) => LINES.csv(n)).join("");
      assert.ok(clean.error === undefined && pen.read("output/p/y.csv") === `n,c\n${rows}`);
      const large = await run(400_000, line("oops") + line(0));
      assertHas(large.error ?? "", `input/x.${format}:${format === "csv" ? "800002:1" : "400001"}`);
      // The run's own thread decodes too, so with two cores there is one other.
      assert.ok(large.threads >= Math.min(2, availableParallelism() - 1), `${large.threads} threads`);
    },
  );
}

testIf(availableParallelism() > 1, "it needs two cores")(
  "a bad row is told while threads are still at work on later ones",
  async () => {
    const rows = Array.from({ length: 60_000 }, (_, n) => LINES.csv(n === 45_000 ? "oops" : n)).join("");
    const pen = new Playpen({
      ...schema({ a: "n:num c:char" }),
      "src/p.strm": "in x -> a\nout a -> y",
      "input/x.csv": `n,c\n${rows.repeat(2)}`,
    });
    for (let tries = 0; tries < 6; tries++) await pen.runFails("input/x.csv:90002:1");
  },
);

test.run();
