import { renameSync, rmSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { node, numbers, Playpen, schema, stopRunning, until } from "../support/playpen.js";

Playpen.checksTypes = true;

const builds = (text: string) => text.match(/^Generated/gm)?.length ?? 0;

test("each save by rename gives one rebuild, equal to a fresh generation", async () => {
  const pen = new Playpen(schema({ t0: "n:num" }));
  const watch = pen.start("watch");
  await until("the first build", () => builds(watch.stdout) === 1);
  for (const round of [1, 2, 3]) {
    const files = schema({ [`t${round}`]: "n:num" });
    pen.write({ "src/tables.tmp": files["src/tables.csv"] });
    renameSync(pen.path("src/tables.tmp"), pen.path("src/tables.csv"));
    await until(`rebuild ${round}`, () => builds(watch.stdout) > round);
    const fresh = new Playpen(files);
    fresh.ok("queues");
    assert.equal(pen.tree("src/queues"), fresh.tree("src/queues"));
  }
  watch.child.kill("SIGINT");
  assert.is(await watch.ended, 0);
  assert.is(builds(watch.stdout), 4);
});

test("watch survives errors, also at the start, and keeps the old output", async () => {
  const pen = new Playpen(schema({ a: "n:nmu" }));
  const watch = pen.start("queues", "--watch");
  const errors = () => watch.stderr.match(/unknown type "nmu"/g)?.length;
  await until("the first error", () => errors() === 1);
  pen.write(schema({ a: "n:num" }));
  await until("a build", () => builds(watch.stdout) > 0);
  const good = pen.tree("src/queues");
  pen.write(schema({ a: "n:nmu" }));
  await until("the second error", () => errors() === 2);
  assert.equal(pen.tree("src/queues"), good);
  pen.write({ ...schema({ a: "n:int" }), "src/p.strm": "node one()(a)\nout a -> y" });
  await until("the new process", () => pen.has("src/nodes/one/oneU.ts"));
  assert.match(pen.read("src/queues/a.ts"), "bigint");
  watch.child.kill("SIGINT");
  await watch.ended;
});

test("gen run --watch runs again when a node or an input is saved", async () => {
  const times = (factor: number) =>
    node("one", `worker({ n }: Input) { this.out.b.post({ n: n! * ${factor} }); }`);
  const pen = new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y",
    "input/x.csv": numbers(1),
    ...times(2),
  });
  const watch = pen.start("run", "p", "--watch");
  const shows = (text: string) =>
    until(text, () => pen.has("output/p/y.csv") && pen.read("output/p/y.csv") === text);
  await shows("n\n2\n");
  pen.write(times(3));
  await shows("n\n3\n");
  pen.write({ "input/x.csv": numbers(2) });
  await shows("n\n3\n6\n");
  watch.child.kill("SIGINT");
  assert.is(await watch.ended, 0);
});

test("watch goes on after src has been away", async () => {
  const pen = new Playpen(schema({ a: "n:num" }));
  const watch = pen.start("watch");
  await until("the first build", () => builds(watch.stdout) === 1);
  renameSync(pen.path("src"), pen.path("away"));
  await until("the error", () => watch.stderr.includes("cannot read src"));
  renameSync(pen.path("away"), pen.path("src"));
  await until("the second build", () => builds(watch.stdout) === 2);
  pen.write(schema({ b: "n:num" }));
  await until("the new queue", () => pen.has("src/queues/b.ts"));
  watch.child.kill("SIGINT");
  assert.is(await watch.ended, 0);
});

test("watch rebuilds what is deleted, and shows a type error until it is mended", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "in x -> a\nnode one(a)()",
    ...node("one", ""),
  });
  const watch = pen.start("watch");
  await until("the first build", () => builds(watch.stdout) === 1);
  rmSync(pen.path("src/queues"), { recursive: true });
  await until("the queues", () => pen.has("src/queues/a.ts"));
  pen.write(node("one", "worker(input: Input) { this.log(input.m); }"));
  await until("the error", () => watch.stderr.includes("oneU.ts:3:39: error: Property 'm' does not exist"));
  pen.write(schema({ a: "n:num m:num" }));
  await until("its end", () => watch.stdout.includes("No type errors."));
  watch.child.kill("SIGINT");
  assert.is(await watch.ended, 0);
});

test.after.each(stopRunning);
test.run();
