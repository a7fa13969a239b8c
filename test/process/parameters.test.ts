import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema, tempFolder } from "../support/playpen.js";

function playpen(process: string, files = {}) {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": process,
    "input/x.csv": numbers(2),
    ...files,
  });
}

const options = (system: object, rest = {}) => JSON.stringify({ system, ...rest });
const outputs = (pen: Playpen, run = "p") =>
  Object.keys(pen.tree(`output/${run}`)).filter((path) => !path.startsWith("_run"));

test("--var overrides --options, which overrides joboptions.json; then come the fallbacks", () => {
  const pen = playpen(
    'in var.source -> a\nout a -> ${var.a}_${var.b}_{{.var.c}}_${var.d ?? env.PEN_D}_${var.e ?? env.PEN_E ?? "e"}_${opt.x.y}${opt.x.z}',
    {
      "input/joboptions.json":
        '{"PLAY": "/x", "system": {"scenario": "s", "var": {"source": "input/x.csv", "a": 1, "b": 1, "c": 2025.10}}, "processoptions": {"x": {"y": 1, "z": 1}}}',
      "more.json": options({ var: { a: 2, b: 2 } }, { processoptions: { x: { z: 2 } } }),
    },
  );
  pen.env = { PEN_D: "d" };
  pen.ok("run", "p", "--options", "more.json", "--var", "a=3", "--name", "march");
  assert.equal(outputs(pen, "march"), ["3_2_2025.10_d_e_12.csv"]);
  assert.equal(pen.record("march").options.system.var, {
    source: "input/x.csv",
    a: "3",
    b: "2",
    c: "2025.10",
  });
});

test("a node reads parameters, and a --var that nothing names is refused", async () => {
  const pen = playpen("node one()()", {
    ...node(
      "one",
      'init() { console.log(JSON.stringify([this.param("var.rate"), this.param("opt.list"), this.param("var.other", "none")])); }',
    ),
    "input/joboptions.json": options({}, { processoptions: { list: [1, { a: true }] } }),
  });
  assertHas(pen.ok("run", "p", "--var", "rate=a=b").stdout, '["a=b",[1,{"a":true}],"none"]');
  await pen.runFails("var.rate has no value: pass --var rate=");
  for (const [args, message] of [
    [["--var", "rat=1"], 'did you mean "rate"?'],
    [["--var", "rate"], "name=value"],
    [["--name", "../x"], "folder's name"],
    [["--exec-when", "x"], "no output has"],
  ] as const) {
    const { status, stderr } = pen.gen("run", "p", ...args);
    assertHas(stderr, message);
    assert.is(status, 2);
  }
});

test("a mistake in the job options names its key", async () => {
  const mistakes = {
    [options({ output: { execWhen: {} } })]:
      'system.output.execWhen is not a job option; did you mean "execwhen"?',
    [options({ bufferlen: "ten" })]: "system.bufferlen must be a whole number",
    [options({ output: { execwhen: { debug: "yes" } } })]:
      "system.output.execwhen.debug must be true or false",
    [options({ memory: "lots" })]: "system.memory must be a size",
    [options({ var: { a: {} } })]: "system.var.a must be text",
    '{\n"system": {,}}': "input/joboptions.json:2: this is not JSON",
  };
  const pen = playpen("in x -> a\nout a -> y");
  for (const [text, message] of Object.entries(mistakes))
    await pen.write({ "input/joboptions.json": text }).runFails(message);
});

test("inputs are looked for in input/, the root, and then along lookthroughpath", async () => {
  const [near, far] = [
    new Playpen({ "b.csv": "n\n0\n", "c.csv": "n\n3\n" }),
    new Playpen({ "c.csv": "n\n0\n", "d.csv": "n\n4\n" }),
  ];
  const pen = playpen("in a -> a\nin b -> a\nin c -> a\nin d -> a\nout a -> y", {
    "input/a.csv": "n\n1\n",
    "a.csv": "n\n0\n",
    "b.csv": "n\n2\n",
    "input/joboptions.json": options({ lookthroughpath: [near.root, far.root] }),
  });
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), numbers(4));
  assert.is(pen.record().inputs[3].source, far.path("d.csv"));
  await pen.write({ "input/a.csv.gz": "" }).runFails("both input/a.csv and input/a.csv.gz exist");
});

test("an output with all its flags off connects to nothing, and still signals", async () => {
  const pen = playpen(
    "in x -> a\nout a -> ${var.unset} exec_when=off name=quiet\nout a -> none.table exec_when=off\nout a -> y exec_when=debug,audit\nout a -> z getsig=quiet",
  );
  await pen.runs();
  assert.equal(outputs(pen), ["z.csv"]);
  pen.ok("run", "p", "--exec-when", "audit", "--name", "cli");
  assert.equal(outputs(pen, "cli"), ["y.csv", "z.csv"]);
  pen
    .write({
      "input/joboptions.json": options({ output: { execwhen: { debug: true, off: false }, usedate: true } }),
    })
    .ok("run", "p", "--name", "job");
  const day = pen.record("job").startedAt.slice(0, 10);
  assert.equal(outputs(pen, "job"), [`${day}/y.csv`, `${day}/z.csv`]);
});

test("all problems at the start of a run are told together", () => {
  const { stderr } = playpen(
    "in gone -> a\nout a -> ${var.x}\nout a -> y\nout a -> ./Y.csv name=again",
  ).fails("cannot find gone.csv", "run", "p");
  assertHas(stderr, /var.x has no value[^]*again: .* also writes .*share a target/);
});

test("a fact can name a file, but cannot lead out of its folder", () => {
  const pen = playpen(
    'in x -> a\nnode name()() setdyn=part,none\nout a -> sub/${dyn.part}\nout a -> ${dyn.none ?? "usual"}',
    {
      ...node("name", 'init() { this.facts.set("part", this.param("var.part")); }'),
    },
  );
  pen.ok("run", "p", "--var", "part=a/b");
  assert.equal(outputs(pen), ["sub/a/b.csv", "usual.csv"]);
  for (const part of ["../up", "a/../../up", `${tempFolder()}/up`, "..\\up"])
    pen.fails("out of its folder", "run", "p", "--var", `part=${part}`);
  pen.write({ "src/p.strm": "node name()() setdyn=part\nin dyn.part -> a\nout a -> y" });
  for (const part of ["/etc/hostname", "s3://bucket/key"])
    pen.fails("out of its folder", "run", "p", "--var", `part=${part}`);
});

test("messages, logs and records show env parameters unexpanded, and no password", () => {
  const pen = playpen("in ${env.PEN_DIR}/x.csv -> a\nnode one(a)()", {
    ...node(
      "one",
      'term() { this.log(this.param("env.PEN_TOKEN")); throw new Error(`${this.param("env.PEN_TOKEN")} at ${this.param("var.url")}`); }',
    ),
    "hushed-folder/x.csv": numbers(1),
  });
  pen.env = { PEN_DIR: "hushed-folder", PEN_TOKEN: "hushed-token" };
  const { stderr } = pen.fails(
    "${env.PEN_TOKEN} at https://me:***@host/x",
    "run",
    "p",
    "--var",
    "url=https://me:hushed-word@host/x",
  );
  assert.is(pen.record().inputs[0].source, "${env.PEN_DIR}/x.csv");
  assert.not.match(stderr + Object.values(pen.tree("output")).join(), "hushed");
});

test("a job option that nearly spells an unset variable or flag is a slip, and any other is passed over", async () => {
  const pen = playpen('in x -> a\nout a -> ${var.as_of ?? "march"}\nout a -> all exec_when=audit');
  const withOptions = (system: object) => pen.write({ "input/joboptions.json": options(system) });
  await withOptions({ var: { asof: "april" } }).runFails(/system.var.asof.*did you mean "as_of"/);
  await withOptions({ output: { execwhen: { audti: true } } }).runFails(/execwhen.audti.*"audit"/);
  await withOptions({ var: { region: "north" } }).runs();
  assert.equal(outputs(pen), ["march.csv"]);
});

test("gen run --watch is refused if an output appends", () => {
  const { status, stderr } = playpen("in x -> a\nout a -> s3://bucket/key mode=append").gen(
    "run",
    "p",
    "--watch",
  );
  assertHas(stderr, "out_a appends");
  assert.is(status, 2);
});

test.run();
